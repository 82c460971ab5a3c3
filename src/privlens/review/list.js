"use strict";
// The list of cards. Only as many are built as the user has asked to see.
const CARDS_AT_ONCE = 48;
const SECOND_CLICK = 600; // milliseconds
const LEVELS = [...document.querySelectorAll(".level-filter")].map((box) => box.value);
const built = new Map(); // by id: the photo, and the card that shows it
const places = new Map(); // by id: where its card stands among the others
let limit = CARDS_AT_ONCE;
let awaitsWriting = false;
let lastClick = null;

const inSection = (section) => [...photos.values()].filter((photo) => photo.section === section);
const withDecision = () => inSection("photos").filter(({ decision }) => !one("#decision").value || decision === one("#decision").value);
const listed = () => chosenByFilters(withDecision()).sort((a, b) => places.get(a.id) - places.get(b.id));
const risk = (photo) => 2 * LEVELS.indexOf(photo.level) + (photo.status !== "still private");
const byRisk = (list) => list.toSorted((a, b) => risk(a) - risk(b) || a.id - b.id);
const needsALook = (photo) => photo.showsAgain.length || photo.newlyPrivate.length || photo.isLost || photo.isRetouched;
const acceptable = () => listed().filter((photo) => photo.status === "clean" && photo.decision === "undecided" && !needsALook(photo));

// A card keeps its place while the user may be aiming at it. New ones then come last.
function arrange(anew) {
  const isAimedAt = !matchMedia("(hover: hover)").matches || scrollY > 0 || one("#cards").matches(":hover, :focus-within");
  if (anew || !(isAimedAt || editor.open)) places.clear();
  for (const { id } of byRisk(inSection("photos"))) if (!places.has(id)) places.set(id, places.size);
}

function cardOf(photo) {
  const before = built.get(photo.id);
  if (before?.photo.card === photo.card) return Object.assign(before, { photo }).card;
  const template = Object.assign(document.createElement("template"), { innerHTML: photo.card });
  const card = template.content.firstElementChild;
  Object.assign(card.dataset, { id: photo.id, decision: photo.decision });
  // A picture that is loaded stays, as the browser may not keep it.
  for (const image of card.querySelectorAll("img")) {
    const same = [...(before?.card.querySelectorAll("img") ?? [])].find((old) => old.getAttribute("src") === image.getAttribute("src"));
    if (same) image.replaceWith(same);
  }
  built.set(photo.id, { photo, card });
  return card;
}

function drawCards(parent, list) {
  const focused = parent.contains(document.activeElement) && document.activeElement;
  const focusedCard = focused && focused.closest(".card");
  const place = [...parent.children].indexOf(focusedCard);
  const cards = list.slice(0, limit).map(cardOf);
  for (const card of [...parent.children]) if (!cards.includes(card)) card.remove();
  for (const [n, card] of cards.entries()) {
    if (parent.children[n] !== card) parent.insertBefore(card, parent.children[n] ?? null);
  }
  if (focused && focused !== document.activeElement) {
    // On another photo's card, a second Enter must not decide.
    const same = cards.find((card) => card.dataset.id === focusedCard.dataset.id);
    const button = same?.querySelector(`[data-action="${focused.dataset.action}"]`);
    (button ?? (cards[place] ?? cards.at(-1))?.querySelector("[data-action=edit]"))?.focus({ preventScroll: true });
  }
}

function drawBar() {
  const count = (decision) => inSection("photos").filter((photo) => photo.decision === decision).length;
  const scanning = state.failure || (state.waiting && `Scanning: ${state.total - state.waiting} of ${state.total}`);
  const decided = `${count("accepted")} accepted, ${count("left out")} left out, ${count("undecided")} undecided`;
  one("#tally").textContent = scanning ? `${scanning}. ${decided}` : decided;
  const clean = acceptable().length;
  Object.assign(one("#accept-clean"), { textContent: `Accept ${counted(clean, "clean copy", "clean copies")}`, ariaDisabled: !clean });
  const due = [...photos.values()].filter((photo) => photo.due);
  const toRemove = due.filter((photo) => photo.due === "remove").length;
  const work = `Write ${counted(due.length - toRemove, "copy", "copies")}${toRemove ? `, remove ${toRemove}` : ""}`;
  const { is_running: isWriting, done, total } = state.writing;
  Object.assign(one("#write"), { textContent: isWriting ? `Writing: ${done} of ${total}` : work, ariaDisabled: isWriting || !due.length });
}

function drawList(anew = false) {
  arrange(anew);
  const list = listed();
  const otherCopies = inSection("folder");
  countInFilters(withDecision());
  // Behind the editor, each edit would load a picture that nobody sees.
  if (!editor.open) {
    drawCards(one("#cards"), list);
    drawCards(one("#other-copies"), otherCopies);
  }
  drawBar();
  one("#shown").textContent = `${list.length} of ${inSection("photos").length}`;
  one("#more").hidden = Math.max(list.length, otherCopies.length) <= limit;
  one("#sort").ariaDisabled = byRisk(list).every((photo, n) => photo === list[n]);
  one("#also").hidden = !otherCopies.length && !state.otherFiles;
  say(state.otherFiles ? `privlens did not write ${counted(state.otherFiles, "file")} there, such as ${state.anOtherFile}, and has not looked at those.` : "", "#other-files");
}

async function poll() {
  const wasAwaited = awaitsWriting;
  try {
    await fetchChanges();
    say("", ".connection");
    if (wasAwaited && !state.writing.is_running) {
      const { written, removed, troubles } = state.writing;
      awaitsWriting = false;
      say([`Wrote ${counted(written, "copy", "copies")}${removed ? `, and removed ${removed}` : ""}.`, ...troubles].join("\n"));
    }
  } catch ({ message }) {
    say(`${message}.`, ".connection");
  }
  setTimeout(poll, state.waiting || awaitsWriting ? 400 : 1000);
}

// After a decision, another photo's card may have come to lie under the pointer.
function isASecondClick(event, id) {
  const isNear = lastClick && Math.hypot(event.clientX - lastClick.x, event.clientY - lastClick.y) < 30;
  const isSecond = event.detail > 0 && isNear && lastClick.id !== id && event.timeStamp - lastClick.time < SECOND_CLICK;
  lastClick = { id, x: event.clientX, y: event.clientY, time: event.timeStamp };
  return isSecond || event.detail > 1;
}

function write() {
  if (isDisabled(one("#write"))) return;
  say("");
  inTurn(() => ask("write", {}).then(() => (awaitsWriting = true)));
}

for (const cards of document.querySelectorAll(".cards")) {
  cards.addEventListener("click", (event) => {
    const action = event.target.dataset.action ?? (event.target.closest("#cards .picture") && "edit");
    if (!action || isDisabled(event.target)) return;
    const { photo } = built.get(Number(event.target.closest(".card").dataset.id));
    if (isASecondClick(event, photo.id)) return;
    say("");
    if (action === "edit") openPhoto(photo.id);
    else inTurn(() => decide([photo], action));
  });
}
one("#accept-clean").addEventListener("click", ({ detail }) => {
  const seen = acceptable();
  if (detail < 2) inTurn(() => decide(seen, "accepted"));
});
one("#write").addEventListener("click", write);
document.addEventListener("keydown", (event) => {
  const isPlain = !(event.ctrlKey || event.metaKey || event.altKey || event.target.matches("select"));
  if (event.key.toLowerCase() === "w" && isPlain && !editor.open) write();
});
one("#more").addEventListener("click", () => {
  limit += CARDS_AT_ONCE;
  drawList();
  one("#cards").children[limit - CARDS_AT_ONCE]?.querySelector("button")?.focus();
});
one("#sort").addEventListener("click", () => drawList(true));
one("#filters").addEventListener("change", () => {
  limit = CARDS_AT_ONCE;
  drawList(true);
});
editor.addEventListener("close", () => {
  drawList();
  const isDone = !listed().some(({ decision }) => decision === "undecided");
  (isDone ? one("#write") : one(`.card[data-id="${opened.id}"] button`))?.focus();
});
document.addEventListener("photos", () => drawList());
if (history.state?.isEditor) history.replaceState(null, "");
poll();
