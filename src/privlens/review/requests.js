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
    throw new Error("privlens review has stopped. What was saved is there when you start it again");
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

// Changes are made one after the other, so that each starts from the version that the last one gave.
function inTurn(change) {
  unanswered += 1;
  lastRequest = lastRequest.then(change).catch(({ message }) => say(`${message}.`)).finally(() => (unanswered -= 1));
  return lastRequest;
}

function remember(list) {
  for (const photo of list) {
    if (photo.changedAt >= (photos.get(photo.id)?.changedAt ?? 0)) photos.set(photo.id, photo);
  }
  document.dispatchEvent(new Event("photos"));
}

async function fetchChanges() {
  state = await ask(`changes/${state.revision}`);
  remember(state.photos);
}

// `seen` are the photos as the user has seen them. If one has changed since, the server refuses.
async function decide(seen, decision) {
  const versions = Object.fromEntries(seen.map(({ id, version }) => [id, version]));
  const answer = await ask("decisions", { versions, decision });
  remember(answer.photos);
  return answer.photos;
}

function say(text) {
  for (const message of document.querySelectorAll(".message")) Object.assign(message, { textContent: text, hidden: !text });
}

const counted = (count, word, plural = `${word}s`) => `${count} ${count === 1 ? word : plural}`;

addEventListener("beforeunload", (event) => unanswered && event.preventDefault());
