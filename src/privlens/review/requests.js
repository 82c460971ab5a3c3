"use strict";
// Talks to the server, and keeps what it has said of each photo. Cards come as HTML that the server
// has escaped. All other text enters the page through textContent.
const photos = new Map();
let state = { revision: 0, total: 0, waiting: 0, writing: {} };
let lastRequest = Promise.resolve();
let unanswered = 0;

async function ask(address, body) {
  const options = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(address, options).catch(() => {
    throw new Error("privlens review does not answer. If it has stopped, what was saved is there when you start it again");
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

// Changes are made one after the other, so that each starts from what the last one gave.
function inTurn(change) {
  unanswered += 1;
  lastRequest = lastRequest
    .then(change)
    .catch(({ message }) => say(`${message}.`))
    .finally(() => (unanswered -= 1));
  return lastRequest;
}

function remember(list) {
  for (const photo of list) {
    if (photo.changedAt >= (photos.get(photo.id)?.changedAt ?? 0)) photos.set(photo.id, photo);
  }
  document.dispatchEvent(new Event("photos"));
}

async function fetchChanges() {
  const answer = await ask(`changes/${state.revision}`);
  if (answer.revision >= state.revision) state = answer;
  remember(answer.photos);
}

// `seen` are the photos as the user has seen them. If a copy has changed since, the server refuses.
async function decide(seen, decision) {
  const answer = await ask("decisions", { seen: Object.fromEntries(seen.map((photo) => [photo.id, photo.seen])), decision });
  remember(answer.photos);
}

function say(text, place = ".message") {
  for (const message of document.querySelectorAll(place)) Object.assign(message, { textContent: text, hidden: !text });
}

const counted = (count, word, plural = `${word}s`) => `${count} ${count === 1 ? word : plural}`;
const isDisabled = (button) => button.ariaDisabled === "true";

addEventListener("click", ({ target }) => target.matches(".message") && say(""));
addEventListener("beforeunload", (event) => unanswered && event.preventDefault());
