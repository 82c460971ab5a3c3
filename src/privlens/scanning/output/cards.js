// The filters that both pages have. A photo is its `level`, its `verdict` and its `kinds`.
const one = (selector) => document.querySelector(selector);

// `but` names a filter to leave aside: "level" or "kind".
function chosenByFilters(photos, but) {
  const levels = [...document.querySelectorAll(".level-filter:checked")].map((box) => box.value);
  const [kind, hidesPublic] = [one("#kind").value, one("#to-check").checked];
  return photos.filter(
    (photo) =>
      (but === "level" || levels.includes(photo.level)) &&
      (but === "kind" || !kind || photo.kinds.includes(kind)) &&
      !(hidesPublic && photo.verdict === "public"),
  );
}

// A count is of the photos that the other filters let through.
// Options are changed in place, so that a list that is open stays so.
function countInFilters(photos) {
  const ofAnyLevel = chosenByFilters(photos, "level");
  for (const count of document.querySelectorAll("[data-count]")) {
    count.textContent = ofAnyLevel.filter((photo) => photo.level === count.dataset.count).length;
  }
  const [, ...options] = one("#kind").options;
  const counts = new Map(options.map((option) => [option.value, 0]));
  for (const kind of chosenByFilters(photos, "kind").flatMap((photo) => photo.kinds)) counts.set(kind, (counts.get(kind) ?? 0) + 1);
  for (const [place, kind] of [...counts.keys()].sort().entries()) {
    let option = options.find(({ value }) => value === kind);
    if (!option) one("#kind").add((option = new Option("", kind)), place + 1);
    option.text = `${kind} (${counts.get(kind)})`;
  }
}
