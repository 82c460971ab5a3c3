const cards = [...document.querySelectorAll(".card")];
const one = (selector) => document.querySelector(selector);

function filter() {
  const levels = [...document.querySelectorAll(".level-filter:checked")].map((box) => box.value);
  const kind = one("#kind").value;
  for (const card of cards) {
    const hasKind = !kind || JSON.parse(card.dataset.kinds).includes(kind);
    const isPublic = card.dataset.verdict === "public";
    card.hidden =
      !levels.includes(card.dataset.level) || !hasKind || (isPublic && one("#to-check").checked);
  }
  one("#shown").textContent = `${cards.filter((card) => !card.hidden).length} of ${cards.length}`;
}

// The paths were quoted for a shell when the page was written.
function showCommand() {
  const marked = [...document.querySelectorAll(".mark[aria-pressed=true]")];
  const options = marked.map((mark) => `--${mark.value} ${mark.closest(".card").dataset.argument}`);
  const profile = `--profile ${one("#teach").dataset.profile}`;
  one("#command").textContent = ["privlens teach", ...options, profile].join(" \\\n  ");
  one("#teach").hidden = !marked.length;
}

one("#filters").addEventListener("change", filter);
one("#cards").addEventListener("click", ({ target }) => {
  if (!target.matches(".mark")) return;
  const wasPressed = target.getAttribute("aria-pressed") === "true";
  for (const mark of target.parentElement.querySelectorAll(".mark")) {
    mark.setAttribute("aria-pressed", mark === target && !wasPressed);
  }
  showCommand();
});
one("#copy").addEventListener("click", () => {
  getSelection().selectAllChildren(one("#command"));
  navigator.clipboard?.writeText(one("#command").textContent).catch(() => {});
});
filter();
