"use strict";
// Users' text enters the page only through textContent.
const data = JSON.parse(document.getElementById("data").textContent);
const form = document.getElementById("filters");
const cards = document.getElementById("cards");
const more = document.getElementById("more");
const CARDS_AT_ONCE = 24;
let matches = [];

function add(parent, tag, className = "", text = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { className, textContent: text }));
}

const side = (isPrivate) => (isPrivate ? "private" : "public");

function outcome(model, index) {
  const verdict = Boolean(model.private[index]);
  return `${verdict === data.photos[index].private ? "rightly" : "wrongly"} ${side(verdict)}`;
}

function addPicture(card, photo) {
  const picture = add(card, "div", "picture");
  Object.assign(add(picture, "img"), { src: photo.image, alt: photo.id });
  for (const [name, ...edges] of photo.boxes) {
    const [left, top, width, height] = edges.map((edge) => `${edge}%`);
    const box = add(picture, "div", "box");
    Object.assign(box.style, { left, top, width, height });
    add(box, "span", "", name);
  }
}

function addScores(card, photo, scores) {
  const rows = photo.objects
    .map(([name, count], position) => ({ name, count, score: scores[position] }))
    .filter((row) => row.score !== null)
    .sort((a, b) => Math.abs(b.score) - Math.abs(a.score));
  for (const { name, count, score } of rows) {
    const line = add(card, "div", "score");
    add(line, "span", "", count > 1 ? `${name} ×${count}` : name);
    const signed = `${score > 0 ? "+" : "−"}${Math.abs(score).toFixed(3)} towards ${side(score > 0)}`;
    add(line, "span", score ? side(score > 0) : "quiet", score ? signed : "no effect");
  }
  if (!rows.some((row) => row.score)) add(card, "p", "quiet", "No object explains this verdict.");
}

function addCard(model, index) {
  const photo = data.photos[index];
  const card = add(cards, "article", "card");
  if (photo.image) addPicture(card, photo);
  add(card, "p", "id quiet", photo.id);
  const verdict = add(card, "p");
  add(verdict, "strong", `outcome ${side(model.private[index])}`, outcome(model, index));
  add(verdict, "span", "", ` · ${model.percent[index]}% private`);
  addScores(card, photo, model.scores[index]);
  if (model.sampled[index]) add(card, "p", "quiet", "Scores are sampled, not exact.");
  add(add(card, "p"), "em", "", model.sentences[model.change[index]]);
}

function showMore() {
  const shown = cards.childElementCount;
  for (const index of matches.slice(shown, shown + CARDS_AT_ONCE)) addCard(data.models[form.model.value], index);
  more.hidden = cards.childElementCount >= matches.length;
}

function filter() {
  const model = data.models[form.model.value];
  const [wanted, category] = [form.outcome.value, form.category.value];
  matches = [...data.photos.keys()].filter(
    (index) =>
      model &&
      (!wanted || outcome(model, index) === wanted) &&
      (!category || data.photos[index].objects.some(([name]) => name === category)),
  );
  document.getElementById("count").textContent = `${matches.length} of ${data.photos.length} photos`;
  cards.replaceChildren();
  showMore();
}

data.models.forEach((model, index) => form.model.add(new Option(model.name, index)));
data.categories.forEach((name) => form.category.add(new Option(name, name)));
form.addEventListener("change", filter);
more.addEventListener("click", showMore);
filter();
