"use strict";
// Geometry, in pixels of the upright photo. A box is left, top, width and height. A thing has a
// `box` and `regions`, as the server gives them.
const SMALLEST = 3;
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const cornersOf = ([x, y, width, height]) => [[x, y], [x + width, y], [x + width, y + height], [x, y + height]];
const centreOf = ([x, y, width, height]) => [x + width / 2, y + height / 2];

function isInPolygon([x, y], corners) {
  let isInside = false;
  for (const [n, [x1, y1]] of corners.entries()) {
    const [x2, y2] = corners.at(n - 1);
    if (y1 > y !== y2 > y && x < x1 + ((y - y1) * (x2 - x1)) / (y2 - y1)) isInside = !isInside;
  }
  return isInside;
}

const isOnThing = (point, thing) =>
  thing.regions.some(({ box, outline }) => isInPolygon(point, cornersOf(box)) && (!outline || isInPolygon(point, outline)));

// What a tap there means: a cover of the user's, then the nearest face, sure ones first, then the smallest shape.
// A person's plain box comes last, as most of it is not that person.
function thingAt(point, things) {
  const rank = ({ isFound, isDoubtful, part, box, regions }) => {
    if (!isFound) return [0, box[2] * box[3]];
    if (part === "face") return [isDoubtful ? 1.5 : 1, Math.hypot(...centreOf(box).map((value, n) => (value - point[n]) / box[n + 2]))];
    return [part === "person" && !regions[0].outline ? 3 : 2, box[2] * box[3]];
  };
  const hits = things.filter((thing) => isOnThing(point, thing));
  return hits.sort((a, b) => rank(a)[0] - rank(b)[0] || rank(a)[1] - rank(b)[1])[0];
}

function moved([x, y, width, height], by, size) {
  return [clamp(x + by[0], 0, size[0] - width), clamp(y + by[1], 0, size[1] - height), width, height].map(Math.round);
}

// The box between a fixed point and another.
function spanned(fixed, point, size) {
  const ends = point.map((value, n) => clamp(value, 0, size[n]));
  const lengths = ends.map((value, n) => Math.max(Math.abs(value - fixed[n]), SMALLEST));
  return [...ends.map((value, n) => Math.min(value, fixed[n], size[n] - lengths[n])), ...lengths].map(Math.round);
}

// `corner` has 0 for the left or top, and 1 for the right or bottom.
function resized(box, corner, by, size) {
  const at = (ends) => ends.map((end, n) => box[n] + end * box[n + 2]);
  return spanned(at(corner.map((end) => 1 - end)), at(corner).map((value, n) => value + by[n]), size);
}
