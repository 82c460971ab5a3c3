const photos = [...document.querySelectorAll(".card")].map((card) => ({ ...card.dataset, kinds: JSON.parse(card.dataset.kinds), card }));

function filter() {
  countInFilters(photos);
  const chosen = new Set(chosenByFilters(photos));
  for (const photo of photos) photo.card.hidden = !chosen.has(photo);
  one("#shown").textContent = `${chosen.size} of ${photos.length}`;
}

function enlarge(card) {
  one("dialog > div").replaceChildren(...card.cloneNode(true).children);
  const picture = one("dialog .picture");
  picture.style.setProperty("--ratio", picture.style.aspectRatio);
  picture.removeAttribute("tabindex");
  one("dialog").showModal();
}

for (const picture of document.querySelectorAll(".card .picture")) {
  Object.assign(picture, { tabIndex: 0, role: "button", ariaLabel: "Enlarge the picture" });
  picture.addEventListener("click", () => enlarge(picture.closest(".card")));
  picture.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    picture.click();
  });
}
// After Back, the browser fills the filters in again, but only once the page shows.
addEventListener("pageshow", () => setTimeout(filter));
one("#filters").addEventListener("change", filter);
filter();
