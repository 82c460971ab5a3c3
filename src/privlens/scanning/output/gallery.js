const photos = [...document.querySelectorAll(".card")].map((card) => ({ ...card.dataset, kinds: JSON.parse(card.dataset.kinds), card }));

function filter() {
  countInFilters(photos);
  const chosen = new Set(chosenByFilters(photos));
  for (const photo of photos) photo.card.hidden = !chosen.has(photo);
  one("#shown").textContent = `${chosen.size} of ${photos.length}`;
}

one("#filters").addEventListener("change", filter);
filter();
