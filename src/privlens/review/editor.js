"use strict";
// One photo, large: its regions with undo, its decision, and teaching.
const editor = one("#editor");
const histories = new Map(); // by the original's address, so that a changed photo starts anew
const regions = new Regions((list) => {
  edits().past.push(opened.regions);
  edits().future = [];
  change(list);
});
let opened = null; // the photo, with the regions as they are shown. They may not be saved yet
let neighbours = []; // the ids of the photos that the list showed when this one was opened

function edits() {
  if (!histories.has(opened.original)) histories.set(opened.original, { past: [], future: [] });
  return histories.get(opened.original);
}

async function load(id) {
  opened = await ask(`photos/${id}`);
  remember([{ ...opened }]);
  drawEditor();
}

function openPhoto(id, among = neighbours) {
  return inTurn(async () => {
    neighbours = among;
    await load(id);
    one("#saved").textContent = "";
    if (!editor.open) editor.showModal();
  });
}

// Until its new picture has come, an image is not left to pass for it.
function showPicture(image, address) {
  if (image.getAttribute("src") === address) return;
  image.classList.add("outdated");
  Object.assign(image, { src: address, onload: () => image.classList.toggle("outdated", image === one("#copy") && opened.isUnsaved === true) });
}

function drawEditor() {
  const place = neighbours.indexOf(opened.id);
  one("#name").textContent = opened.name;
  one("#about").innerHTML = opened.about;
  editor.style.setProperty("--ratio", opened.size[0] / opened.size[1]);
  editor.style.setProperty("--zoom", one("#zoom").value);
  showPicture(one("#original"), opened.original);
  showPicture(one("#copy"), opened.copy);
  one("#copy").classList.toggle("outdated", Boolean(opened.isUnsaved) || !one("#copy").complete);
  regions.show(opened.regions, opened.size);
  // A button that is disabled outright would lose the focus, and the keys with it.
  const impossible = {
    previous: place <= 0,
    next: place === neighbours.length - 1,
    undo: !edits().past.length,
    redo: !edits().future.length,
    reset: JSON.stringify(opened.regions) === JSON.stringify(opened.found),
  };
  for (const [name, is] of Object.entries(impossible)) one(`#${name}`).ariaDisabled = is;
  one("#accept").textContent = opened.status === "still private" ? "Accept all the same" : "Accept";
  one("#accept").ariaPressed = opened.decision === "accepted";
  one("#leave-out").ariaPressed = opened.decision === "left out";
  one("#teach").textContent = `To me, this photo is ${opposite()}`;
  // No profile lowers these.
  one("#teaching").hidden = opened.level === "high" || opened.kinds.includes("position");
}

const opposite = () => (opened.verdict === "private" ? "public" : "private");

function change(list) {
  const photo = Object.assign(opened, { regions: list, isUnsaved: true });
  one("#saved").textContent = "Saving…";
  drawEditor();
  inTurn(async () => {
    if (photo.regions !== list) return; // a later change will save it all
    try {
      const saved = await ask(`photos/${photo.id}/regions`, { version: photo.version, regions: list });
      remember([saved]);
      Object.assign(photo, saved, { regions: photo.regions, isUnsaved: photo.regions !== list });
      if (!photo.isUnsaved) one("#saved").textContent = "Saved";
      drawEditor();
    } catch (error) {
      one("#saved").textContent = "Not saved";
      await load(photo.id).catch(() => {});
      throw error;
    }
  });
}

function travel(from, to) {
  if (!from.length) return;
  to.push(opened.regions);
  change(from.pop());
}

// To the nearest photo in that direction that can be shown.
async function step(way) {
  const others = neighbours.slice(neighbours.indexOf(opened.id) + 1);
  const id = (way > 0 ? others : neighbours.slice(0, -others.length - 1).reverse()).find((id) => photos.get(id).isReady);
  if (id === undefined) return false;
  one("#saved").textContent = "";
  await load(id);
  return true;
}

function decideAndGoOn(decision) {
  const photo = opened;
  inTurn(async () => {
    if (photo !== opened) return; // it was not seen, or its last edit was refused
    const isUndone = photo.decision === decision;
    await decide([photo], isUndone ? "undecided" : decision);
    say("");
    if (isUndone) await load(photo.id);
    else if (!(await step(1))) editor.close();
  });
}

function teach() {
  const [{ id }, verdict] = [opened, opposite()];
  inTurn(async () => {
    const { changed } = await ask(`photos/${id}/teach`, { verdict });
    const others = changed.filter((photo) => photo.id !== id).map((photo) => `${photo.name} is now ${photo.verdict}`);
    const own = changed.length > others.length ? `This photo is now ${verdict}.` : "This photo's verdict stays: what speaks for it outweighs one example.";
    say([`Taught. ${own} ${others.length ? `That changes ${counted(others.length, "other verdict")}:` : "No other verdict changes."}`, ...others].join("\n"));
    await fetchChanges();
  });
}

const ACTIONS = {
  close: () => editor.close(),
  previous: () => inTurn(() => step(-1)),
  next: () => inTurn(() => step(1)),
  accept: () => decideAndGoOn("accepted"),
  "leave-out": () => decideAndGoOn("left out"),
  add: () => regions.add(),
  undo: () => travel(edits().past, edits().future),
  redo: () => travel(edits().future, edits().past),
  reset: () => regions.onChange(opened.found),
  teach,
};
const KEYS = { a: "accept", l: "leave-out", j: "next", k: "previous", n: "add" };

for (const [name, act] of Object.entries(ACTIONS)) {
  one(`#${name}`).addEventListener("click", ({ target }) => target.ariaDisabled !== "true" && act());
}
document.addEventListener("keydown", (event) => {
  if (!editor.open || event.altKey || event.target.matches("select")) return;
  const [key, hasControl] = [event.key.toLowerCase(), event.ctrlKey || event.metaKey];
  const name = hasControl ? { z: event.shiftKey ? "redo" : "undo", y: "redo" }[key] : !event.repeat && KEYS[key];
  if (!name) return;
  event.preventDefault();
  ACTIONS[name]();
});
one("#zoom").addEventListener("change", drawEditor);
// Both panes show the same part.
const panes = [...document.querySelectorAll(".pane")];
for (const [n, pane] of panes.entries()) pane.addEventListener("scroll", () => panes[1 - n].scrollTo(pane.scrollLeft, pane.scrollTop));
// The photo may have changed on disk, in another window, or by teaching.
document.addEventListener("photos", () => {
  const latest = editor.open && photos.get(opened.id);
  if (!latest || latest.changedAt <= opened.changedAt || unanswered) return;
  if (latest.isReady) inTurn(() => load(opened.id));
  else one("#saved").textContent = "This photo is being looked at again…";
});
