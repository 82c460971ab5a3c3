"use strict";
// The list of cards, the riskiest first. Only as many are built as the user has asked to see.
const CARDS_AT_ONCE = 48;
const LEVELS = [...document.querySelectorAll(".level-filter")].map((box) => box.value);
const built = new Map(); // by id: the photo, and the card that shows it
let limit = CARDS_AT_ONCE;
let awaitsWriting = false;

function chosen() {
  const decision = one("#decision").value;
  const rank = (photo) => 2 * LEVELS.indexOf(photo.level) + (photo.status !== "still private");
  return chosenByFilters([...photos.values()])
    .filter((photo) => !decision || photo.decision === decision)
    .sort((a, b) => rank(a) - rank(b) || a.id - b.id);
}

const acceptable = () => chosen().filter((photo) => photo.status === "clean" && photo.decision === "undecided");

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

function drawCards(list) {
  const focused = document.activeElement.closest(".card") && document.activeElement;
  const [id, place] = [focused?.closest(".card").dataset.id, [...one("#cards").children].indexOf(focused?.closest(".card"))];
  const cards = list.slice(0, limit).map(cardOf);
  for (const card of [...one("#cards").children]) if (!cards.includes(card)) card.remove();
  for (const [n, card] of cards.entries()) {
    if (one("#cards").children[n] !== card) one("#cards").insertBefore(card, one("#cards").children[n] ?? null);
  }
  if (focused && focused !== document.activeElement) {
    const card = cards.find((card) => card.dataset.id === id) ?? cards[place] ?? cards.at(-1);
    card?.querySelector(`[data-action="${focused.dataset.action}"]`)?.focus({ preventScroll: true });
  }
}

function drawBar() {
  const all = [...photos.values()];
  const count = (decision, isDue) => all.filter((photo) => photo.decision === decision && (!isDue || photo.isDue)).length;
  const scanning = state.failure || (state.waiting && `Scanning: ${state.total - state.waiting} of ${state.total}`);
  const decided = `${count("accepted")} accepted, ${count("left out")} left out, ${count("undecided")} undecided`;
  one("#tally").textContent = scanning ? `${scanning}. ${decided}` : decided;
  const [clean, toWrite, toRemove] = [acceptable().length, count("accepted", true), count("left out", true)];
  Object.assign(one("#accept-clean"), { textContent: `Accept ${counted(clean, "clean copy", "clean copies")}`, ariaDisabled: !clean });
  const { is_running: isWriting, done, total } = state.writing;
  const work = `Write ${counted(toWrite, "copy", "copies")}${toRemove ? `, remove ${toRemove}` : ""}`;
  Object.assign(one("#write"), { textContent: isWriting ? `Writing: ${done} of ${total}` : work, ariaDisabled: isWriting || !(toWrite + toRemove) });
}

function drawList() {
  const list = chosen();
  countInFilters([...photos.values()]);
  // Behind the editor, each edit would load a picture that nobody sees.
  if (!editor.open) drawCards(list);
  drawBar();
  one("#shown").textContent = `${list.length} of ${photos.size}`;
  one("#more").hidden = list.length <= limit;
}

async function poll() {
  const wasAwaited = awaitsWriting;
  try {
    await fetchChanges();
  } catch ({ message }) {
    return say(`${message}.`);
  }
  if (wasAwaited && !state.writing.is_running) {
    const { written, removed, troubles } = state.writing;
    awaitsWriting = false;
    say([`Wrote ${counted(written, "copy", "copies")}${removed ? `, and removed ${removed}` : ""}.`, ...troubles].join("\n"));
  }
  setTimeout(poll, state.waiting || awaitsWriting ? 400 : 1000);
}

one("#cards").addEventListener("click", ({ target }) => {
  const action = target.dataset.action ?? (target.closest(".picture") && "edit");
  if (!action) return;
  const { photo } = built.get(Number(target.closest(".card").dataset.id));
  say("");
  if (action === "edit") openPhoto(photo.id, chosen().map(({ id }) => id));
  else inTurn(() => decide([photo], photo.decision === action ? "undecided" : action));
});
one("#accept-clean").addEventListener("click", () => {
  const seen = acceptable();
  inTurn(() => decide(seen, "accepted"));
});
one("#write").addEventListener("click", ({ target }) => {
  if (target.ariaDisabled === "true") return;
  say("");
  inTurn(() => ask("write", {}).then(() => (awaitsWriting = true)));
});
one("#more").addEventListener("click", () => {
  limit += CARDS_AT_ONCE;
  drawList();
  one("#cards").children[limit - CARDS_AT_ONCE]?.querySelector("button")?.focus();
});
one("#filters").addEventListener("change", () => {
  limit = CARDS_AT_ONCE;
  drawList();
});
editor.addEventListener("close", () => {
  drawList();
  one(`.card[data-id="${opened.id}"] button`)?.focus();
});
document.addEventListener("photos", drawList);
poll();
