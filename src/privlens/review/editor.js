"use strict";
// One photo, large: its edits, its decision, and teaching.
// A photo takes no input until it has been seen, so that a second click or key is not for the next.
const TIME_TO_SEE = 400; // milliseconds
const covers = new Covers(save);
let opened = null; // the photo, as the server last gave it
let visit = null; // stands for one stay at one photo. Null on the way to another
let neighbours = []; // the ids of the photos to go through

function openPhoto(id) {
  neighbours = [];
  addNeighbours();
  history.pushState({ isEditor: true }, "");
  return goTo(() => id);
}

// Photos that the scan finds later are added at the end.
function addNeighbours() {
  const known = new Set(neighbours);
  neighbours.push(...listed().map(({ id }) => id).filter((id) => !known.has(id)));
}

function neighbour(way) {
  const place = neighbours.indexOf(opened.id);
  const others = way > 0 ? neighbours.slice(place + 1) : neighbours.slice(0, place).reverse();
  return others.find((id) => photos.get(id).canBeEdited);
}

// `which` gives the photo's id when its turn has come. Without one, the editor closes.
function goTo(which) {
  covers.letGo();
  covers.isActive = false;
  const own = (visit = { isSeen: false });
  return inTurn(async () => {
    let id = opened?.id;
    try {
      id = await which();
      say("");
    } finally {
      if (id === undefined) editor.close();
      else await arriveAt(id, own);
    }
  });
}

async function arriveAt(id, own) {
  const photo = await ask(`photos/${id}`);
  if (!editor.open && !history.state?.isEditor) return;
  if (!editor.open) editor.showModal();
  one("#saved").textContent = "";
  own.hasArrived = true;
  if (editor.contains(document.activeElement) && !document.activeElement.matches(".top *, .tools *")) editor.scrollTo(0, 0);
  // A key such as Space is not to press the next photo's switch.
  if (!document.activeElement.matches("#previous, #next, #accept, #leave-out")) one("#name").focus();
  show(photo);
  startSeeing();
}

function startSeeing() {
  const own = visit;
  if (!own?.hasArrived || !arePicturesShown()) return;
  own.timer ??= setTimeout(() => {
    own.isSeen = true;
    if (own === visit) draw();
  }, TIME_TO_SEE);
}

function show(photo) {
  opened = photo;
  one("#name").textContent = photo.name;
  one("#about").innerHTML = photo.about;
  showInPanes(photo);
  covers.show(photo.switches, photo.size);
  remember([photo]);
  draw();
}

function draw() {
  const lesson = visit?.hasTaught && state.lesson?.id === opened.id ? state.lesson : null;
  covers.isActive = Boolean(visit?.isSeen);
  // A button that is disabled outright would lose the focus, and the keys with it.
  const isPossible = {
    accept: opened.isReady,
    "leave-out": true,
    "take-back": opened.decision !== "undecided",
    add: true,
    undo: opened.canUndo || unanswered > 0 || covers.nudge !== null,
    redo: opened.canRedo,
    reset: opened.hasEdits,
    teach: opened.lessonOffered && !visit?.hasTaught,
  };
  for (const [name, is] of Object.entries(isPossible)) one(`#${name}`).ariaDisabled = !(is && covers.isActive);
  one("#previous").ariaDisabled = neighbour(-1) === undefined;
  one("#next").ariaDisabled = neighbour(1) === undefined;
  one("#accept").ariaPressed = opened.decision === "accepted";
  one("#leave-out").ariaPressed = opened.decision === "left out";
  if (!visit?.hasTaught) one("#teach").textContent = `To me, this photo is ${opened.lessonOffered}`;
  one("#teaching").hidden = !opened.lessonOffered && !visit?.hasTaught;
  one("#lesson").hidden = !lesson;
  if (lesson && visit.answer !== lesson.answer) {
    one("#lesson div").innerHTML = visit.answer = lesson.answer;
    one("#lesson").scrollIntoView({ block: "nearest" });
  }
}

// Edits are for the photo that is shown now, whatever is shown when their turn comes.
function save(edit, selection) {
  const { id, picture } = opened;
  if (selection) selection.unsaved = (selection.unsaved ?? 0) + 1;
  one("#saved").textContent = "Saving…";
  say("");
  inTurn(async () => {
    let photo = null;
    try {
      photo = await ask(`photos/${id}/edits`, { picture, thing: selection?.id ?? "", ...edit });
      if (selection) selection.id = photo.selected;
    } finally {
      if (selection) selection.unsaved -= 1;
      if (!photo) one("#saved").textContent = "Not saved";
      else if (unanswered === 1 && !covers.nudge) one("#saved").textContent = "Saved";
      if (opened.id === id) show(photo ?? opened);
    }
  });
}

function travel(action) {
  covers.letGo();
  save({ action });
}

// The photo is taken as it is once the user's own edits are saved.
function decideAndGoOn(decision) {
  goTo(async () => {
    await decide([opened], decision);
    return neighbour(1);
  });
}

function teach(address, body, hasTaught) {
  const own = visit;
  own.hasTaught = true; // a second tap does nothing
  draw();
  inTurn(async () => {
    try {
      await ask(address, body);
      own.hasTaught = hasTaught;
    } catch (error) {
      own.hasTaught = !hasTaught;
      throw error;
    }
    await fetchChanges();
  });
}

const ACTIONS = {
  close: () => editor.close(),
  previous: () => goTo(() => neighbour(-1) ?? opened.id),
  next: () => goTo(() => neighbour(1) ?? opened.id),
  accept: () => decideAndGoOn("accepted"),
  "leave-out": () => decideAndGoOn("left out"),
  "take-back": () => inTurn(() => decide([opened], "undecided")),
  add: () => covers.add(),
  undo: () => travel("undo"),
  redo: () => travel("redo"),
  reset: () => travel("reset"),
  teach: () => teach(`photos/${opened.id}/lesson`, { verdict: opened.lessonOffered }, true),
  "undo-lesson": () => teach("lesson/undo", {}, false),
};
const KEYS = { a: "accept", l: "leave-out", j: "next", k: "previous", n: "add" };

function act(name) {
  draw();
  if (!isDisabled(one(`#${name}`))) ACTIONS[name]();
}

for (const name of Object.keys(ACTIONS)) {
  const isOnce = ["accept", "leave-out", "undo-lesson"].includes(name);
  one(`#${name}`).addEventListener("click", ({ detail }) => !(isOnce && detail > 1) && act(name));
}
document.addEventListener("keydown", (event) => {
  if (!editor.open || event.altKey) return;
  if (event.repeat && event.key === "Enter") return event.preventDefault();
  if (event.key === "Escape" && (covers.gesture || covers.selection)) {
    event.preventDefault();
    return covers.gesture ? covers.gesture.cancel() : covers.select(null);
  }
  const key = event.key.toLowerCase();
  const withControl = { z: event.shiftKey ? "redo" : "undo", y: "redo" };
  const name = event.ctrlKey || event.metaKey ? withControl[key] : !event.repeat && KEYS[key];
  if (!name) return;
  event.preventDefault();
  act(name);
});
one("#zoom").addEventListener("change", ({ target }) => zoomTo(target.value, covers.selection ? centreOf(covers.selection.box) : undefined));
editor.addEventListener("close", () => {
  covers.letGo();
  visit = inPanes = null;
  say("");
  if (history.state?.isEditor) history.back();
});
addEventListener("popstate", () => editor.open && !history.state?.isEditor && editor.close());
document.addEventListener("picture", startSeeing);
// The photo may have changed on disk, in another window, or by a lesson.
document.addEventListener("photos", () => {
  if (!editor.open || !visit?.hasArrived) return;
  addNeighbours();
  draw();
  const latest = photos.get(opened.id);
  if (latest.changedAt <= opened.changedAt || visit.isLoading || covers.gesture) return;
  if (!latest.canBeEdited) return editor.close();
  if (latest.picture !== opened.picture) return goTo(() => latest.id);
  const own = visit;
  own.isLoading = true;
  inTurn(async () => {
    const photo = await ask(`photos/${latest.id}`).finally(() => (own.isLoading = false));
    if (own === visit) show(photo);
  });
});
