"use strict";
// The original and the copy, side by side: loading them, zooming, and showing the same part of both.
const editor = one("#editor");
const stage = one("#stage");
const panes = [...document.querySelectorAll(".pane")];
const wanted = new Map(); // by image: the address that it is to show
const followedTo = new Map(); // by pane
const placeOf = (pane) => `${pane.scrollLeft} ${pane.scrollTop}`;
let inPanes = null; // the photo

// A picture of another photo goes at once. One of an earlier edit is dimmed until the new one is there.
function showInPanes(photo) {
  if (photo.picture !== inPanes?.picture || photo.id !== inPanes.id) {
    for (const image of document.querySelectorAll(".stage img")) {
      const empty = image.cloneNode();
      empty.removeAttribute("src");
      empty.className = "absent";
      image.replaceWith(empty);
    }
    wanted.clear();
    one("#zoom").value = 1;
    editor.style.setProperty("--zoom", 1);
    editor.style.setProperty("--ratio", photo.size[0] / photo.size[1]);
  }
  inPanes = photo;
  loadPictures();
}

function loadPictures() {
  const pixels = Math.max(stage.offsetWidth, stage.offsetHeight) * devicePixelRatio * visualViewport.scale;
  const isEnough = Math.min(pixels, Math.max(...inPanes.size)) <= Number(editor.dataset.largeSide);
  for (const which of ["original", "copy"]) {
    const image = one(`#${which}`);
    wanted.set(image, `${inPanes[which]}&size=${isEnough ? "large" : "full"}`);
    load(image);
  }
}

// One request at a time, however fast the edits come.
function load(image) {
  const address = wanted.get(image);
  if (!address || address === image.getAttribute("src")) return;
  image.classList.add("outdated");
  if (!image.complete) return;
  image.onload = () => {
    image.className = wanted.get(image) === address ? "" : "outdated";
    load(image);
    document.dispatchEvent(new Event("picture"));
  };
  image.onerror = () => load(image);
  image.src = address;
}

const arePicturesShown = () => !one(".stage img.absent");
const pixelsPerPoint = () => inPanes.size[0] / stage.getBoundingClientRect().width;

function pointOf({ clientX, clientY }) {
  const { left, top } = stage.getBoundingClientRect();
  return [(clientX - left) * pixelsPerPoint(), (clientY - top) * pixelsPerPoint()];
}

// The part of the photo that can be seen, as a box.
function partInView() {
  const pane = panes[0].getBoundingClientRect();
  const within = (point) => point.map((value, n) => clamp(value, 0, inPanes.size[n]));
  const start = within(pointOf({ clientX: pane.left, clientY: pane.top }));
  const end = within(pointOf({ clientX: pane.right, clientY: pane.bottom }));
  return [...start, end[0] - start[0], end[1] - start[1]];
}

function zoomTo(zoom, centre = centreOf(partInView())) {
  one("#zoom").value = zoom;
  editor.style.setProperty("--zoom", zoom);
  const [x, y] = centre.map((value) => value / pixelsPerPoint());
  for (const pane of panes) pane.scrollTo(stage.offsetLeft + x - pane.clientWidth / 2, stage.offsetTop + y - pane.clientHeight / 2);
  loadPictures();
}

// A pane that has only followed the other does not pull it back.
for (const [n, pane] of panes.entries()) {
  pane.addEventListener("scroll", () => {
    const other = panes[1 - n];
    if (followedTo.get(pane) === placeOf(pane)) return;
    followedTo.delete(pane);
    other.scrollTo(pane.scrollLeft, pane.scrollTop);
    followedTo.set(other, placeOf(other));
  });
}
visualViewport.addEventListener("resize", () => editor.open && loadPictures());
