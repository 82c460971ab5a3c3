"use strict";
// The address holds the whole view, as in #gallery?model=mlp&photo=007, and all is drawn from it.
const form = document.getElementById("filters");
const cards = document.getElementById("cards");
const more = document.getElementById("more");
const dialog = document.getElementById("photo");
const FILTERS = ["model", "other", "outcome", "category", "search"];
const CARDS_AT_ONCE = 24;
let drawnFilters = null;

function view() {
  const [, section, query] = location.hash.match(/^#?([^?]*)\??(.*)$/);
  return { section, ...Object.fromEntries(new URLSearchParams(query)) };
}

function address(changes) {
  const { section, ...rest } = { ...view(), ...changes };
  const query = new URLSearchParams(Object.entries(rest).filter(([, value]) => value)).toString();
  return `#${section}${query && "?"}${query}`;
}

// A change within the gallery, which must not scroll the page.
function go(changes, how = "pushState") {
  history[how]({}, "", address({ ...changes, section: "gallery" }));
  draw();
}

const modelNamed = (name) => data.models.find((model) => model.name === name);
const shownModels = () => [...new Set([form.model.value, form.other.value])].map(modelNamed).filter(Boolean);

function matches() {
  const [model, other = model] = shownModels();
  const [wanted, category, search] = [form.outcome.value, form.category.value, form.search.value.trim().toLowerCase()];
  return [...data.photos.keys()].filter((index) => {
    const names = data.photos[index].objects.map(([number]) => data.categories[number]);
    const disagree = model.private[index] !== other.private[index];
    return (
      (!wanted || (wanted === "disagree" ? disagree : outcome(model, index) === wanted)) &&
      (!category || names.includes(category)) &&
      [data.photos[index].id, ...names].some((text) => text.toLowerCase().includes(search))
    );
  });
}

function addCard(index) {
  const card = add(cards, "article", "card");
  const models = shownModels();
  addPicture(card, index, models.length > 1 ? null : models[0]);
  const link = add(add(card, "p"), "a", "id", data.photos[index].id);
  link.href = address({ section: "gallery", photo: data.photos[index].id });
  for (const target of [link, card.querySelector(".picture")]) {
    target?.addEventListener("click", (event) => {
      if (event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      link.focus({ preventScroll: true });
      go({ photo: data.photos[index].id });
    });
  }
  for (const model of models) addVerdict(card, model, index, models.length > 1);
}

function drawPhoto(id) {
  const index = data.photos.findIndex((photo) => photo.id === id);
  if (index < 0) return dialog.close();
  dialog.replaceChildren();
  const top = add(dialog, "div", "top");
  add(top, "h3", "", id).id = "photo-id";
  add(top, "button", "", "Close").addEventListener("click", () => dialog.close());
  const about = add(dialog, "div", "about");
  addPicture(about, index);
  addFacts(add(about, "div"), index);
  const verdicts = add(dialog, "div", "verdicts");
  for (const model of new Set([...shownModels(), ...data.models])) addVerdict(verdicts, model, index, true);
  if (!dialog.open) dialog.showModal();
}

// Only for a link that is followed. After Back, the browser puts the page where it was.
function showSection(name) {
  const section = document.getElementById(name);
  if (!section) return;
  section.scrollIntoView();
  section.tabIndex = -1;
  section.focus({ preventScroll: true });
}

function draw() {
  const wanted = view();
  for (const name of FILTERS) {
    if (form[name].value !== (wanted[name] ?? "")) form[name].value = wanted[name] ?? "";
    if (form[name].selectedIndex < 0) form[name].selectedIndex = 0;
  }
  form.outcome.querySelector("[value=disagree]").disabled = shownModels().length < 2;
  const filters = JSON.stringify(FILTERS.map((name) => form[name].value));
  if (filters !== drawnFilters) cards.replaceChildren();
  const found = matches();
  found.slice(cards.childElementCount, Number(wanted.shown) || CARDS_AT_ONCE).forEach(addCard);
  document.getElementById("count").textContent = `${found.length} of ${data.photos.length} photos`;
  more.hidden = cards.childElementCount >= found.length;
  for (const link of document.querySelectorAll("[data-section]")) link.href = address({ section: link.dataset.section, photo: "" });
  drawnFilters = filters;
  const unknown = [wanted.model, wanted.other].filter((name) => name && !modelNamed(name)).map((name) => `model “${name}”`);
  if (wanted.photo && !data.photos.some(({ id }) => id === wanted.photo)) unknown.push(`photo “${wanted.photo}”`);
  Object.assign(document.getElementById("unknown"), { textContent: `This page has no ${unknown.join(" and no ")}.`, hidden: !unknown.length });
  drawPhoto(wanted.photo);
}

for (const model of data.models) {
  for (const select of [form.model, form.other]) select.add(new Option(model.title, model.name));
}
const held = new Set(data.photos.flatMap((photo) => photo.objects.map(([number]) => data.categories[number])));
for (const name of [...held].sort()) form.category.add(new Option(name, name));
for (const link of document.querySelectorAll("a[href^='#']")) {
  link.dataset.section = link.hash.slice(1);
  link.addEventListener("click", (event) => {
    if (event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    history.pushState({}, "", link.href);
    showSection(link.dataset.section);
  });
}
form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("input", ({ target }) => {
  // Each letter that is typed must not become a step of the history.
  go({ [target.name]: target.value, shown: "" }, target === form.search ? "replaceState" : "pushState");
});
more.addEventListener("click", () => {
  const shown = cards.childElementCount;
  go({ shown: shown + CARDS_AT_ONCE }, "replaceState");
  cards.children[shown].querySelector(".id").focus();
});
dialog.addEventListener("close", () => data.photos.some(({ id }) => id === view().photo) && go({ photo: "" }, "replaceState"));
dialog.addEventListener("click", ({ offsetX: x, offsetY: y, target }) => {
  const isOutside = x < 0 || y < 0 || x > dialog.offsetWidth || y > dialog.offsetHeight;
  if (target === dialog && isOutside) dialog.close();
});
addEventListener("beforeprint", () => document.querySelectorAll("details").forEach((part) => (part.open = true)));
// An entry of the history without a state is an address that was typed or followed from elsewhere.
function arrive() {
  draw();
  if (history.state) return;
  history.replaceState({}, "");
  if (!dialog.open) showSection(view().section || (location.hash.includes("?") ? "gallery" : ""));
}
addEventListener("popstate", arrive);
addEventListener("pageshow", draw);
arrive();
