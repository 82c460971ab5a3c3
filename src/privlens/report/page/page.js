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
// `state` says how the view was reached, so that closing a photo or typing on adds no step.
function go(changes, how = "pushState", state = {}) {
  history[how](state, "", address({ ...changes, section: "gallery" }));
  draw();
}

const placeOf = (name) => data.photos.findIndex(({ key, id }) => name === key || name === id);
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
  card.dataset.index = index;
  addPicture(card, index, models.length > 1 ? null : models[0]);
  const link = add(add(card, "p"), "a", "id", data.photos[index].id);
  link.href = address({ section: "gallery", photo: data.photos[index].key });
  for (const target of [link, card.querySelector(".picture")]) {
    target?.addEventListener("click", (event) => {
      if (event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      link.focus({ preventScroll: true });
      go({ photo: data.photos[index].key }, "pushState", { isOpenedHere: true });
    });
  }
  for (const model of models) addVerdict(card, model, index, models.length > 1);
}

function drawPhoto(name) {
  const index = placeOf(name);
  if (index < 0) return dialog.close();
  const { id } = data.photos[index];
  if (dialog.open && dialog.dataset.index === String(index)) return;
  dialog.dataset.index = index;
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
  top.querySelector("button").focus();
}

// The step that opened it is taken back. A photo that a link has led to has no such step.
function leavePhoto() {
  if (placeOf(view().photo) < 0) return;
  if (history.state?.isOpenedHere) return history.back();
  go({ photo: "" }, "replaceState");
  showSection("gallery");
  cards.querySelector(`[data-index="${dialog.dataset.index}"] .id`)?.focus();
}

function countInWords(found) {
  const [shown, all] = [cards.childElementCount, data.photos.length];
  const filtered = found < all ? `${found} of ${all} photos match` : `${all} photos`;
  return shown < found ? `${filtered}, of which ${shown} are shown` : filtered;
}

// What the address names and this page lacks, or else why no photo matches.
function trouble(wanted, found) {
  const lacking = FILTERS.filter((name) => wanted[name] && form[name].value !== wanted[name]).map(
    (name) => `${name === "other" ? "model" : name} “${wanted[name]}”`,
  );
  if (wanted.photo && placeOf(wanted.photo) < 0) lacking.push(`photo “${wanted.photo}”`);
  if (lacking.length) return `This page has no ${lacking.join(" and no ")}, so that part of the address is ignored.`;
  if (found) return "";
  if (form.outcome.value === "disagree" && shownModels().length < 2) return "Choose a second model beside the first, to see where they disagree.";
  const conditions = [
    form.outcome.value && (form.outcome.value === "disagree" ? "gets two different verdicts" : `is ${form.outcome.value} for ${shownModels()[0].title}`),
    form.category.value && `shows “${form.category.value}”`,
    form.search.value.trim() && `has “${form.search.value.trim()}” in its id or a category`,
  ];
  return `No photo on this page ${conditions.filter(Boolean).join(" and ")}.`;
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
  document.getElementById("count").textContent = countInWords(found.length);
  more.hidden = cards.childElementCount >= found.length;
  for (const link of document.querySelectorAll("[data-section]")) link.href = address({ section: link.dataset.section, photo: "" });
  drawnFilters = filters;
  const why = trouble(wanted, found.length);
  Object.assign(document.getElementById("unknown"), { textContent: why, hidden: !why });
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
  const isTyped = target === form.search;
  go({ [target.name]: target.value, shown: "" }, isTyped && history.state?.isTyped ? "replaceState" : "pushState", { isTyped });
});
more.addEventListener("click", () => {
  const shown = cards.childElementCount;
  go({ shown: shown + CARDS_AT_ONCE }, "replaceState");
  cards.children[shown].querySelector(".id").focus();
});
dialog.addEventListener("close", leavePhoto);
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
