"use strict";
// The regions on the original: drawing, moving and resizing them, by pointer and by keys.
// A region is as in a plan, in pixels of the upright photo. It is replaced, never changed.
const SMALLEST = 3;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

// Its outline goes along.
function withBox(region, box) {
  box = box.map(Math.round);
  const moved = (point) => point.map((value, n) => Math.round(10 * (box[n] + ((value - region.box[n]) * box[n + 2]) / region.box[n + 2])) / 10);
  return { ...region, box, outline: region.outline?.map(moved) ?? null };
}

class Regions {
  // `onChange` is called with the new list when the user has finished a change.
  constructor(onChange) {
    Object.assign(this, { onChange, list: [], size: [1, 1], layer: one("#regions"), switches: one("#switches div") });
    one("#stage").addEventListener("pointerdown", (event) => event.button === 0 && this.drag(event));
    this.layer.addEventListener("keydown", (event) => this.press(event));
    this.switches.addEventListener("change", ({ target }) => this.toggle(Number(target.value)));
  }

  // Elements are kept, so that the focus is.
  show(list, size = this.size) {
    Object.assign(this, { list, size });
    for (const [parent, html] of [[this.layer, Regions.REGION], [this.switches, Regions.SWITCH]]) {
      while (parent.childElementCount > list.length) parent.lastChild.remove();
      while (parent.childElementCount < list.length) parent.insertAdjacentHTML("beforeend", html);
    }
    const largestFirst = list.toSorted((a, b) => b.box[2] * b.box[3] - a.box[2] * a.box[3]);
    for (const [place, region] of list.entries()) {
      const [element, label, name] = [this.layer.children[place], this.switches.children[place], `${place + 1}. ${region.kind}`];
      const [left, top, width, height] = region.box.map((value, n) => `${(100 * value) / size[n % 2]}%`);
      Object.assign(element.style, { left, top, width, height, zIndex: largestFirst.indexOf(region) });
      Object.assign(element, { title: name, ariaLabel: name, ariaChecked: region.cover, className: `region${region.cover ? "" : " off"}` });
      const points = region.outline?.map((point) => point.map((value, n) => (value - region.box[n]) / region.box[n + 2]));
      element.querySelector("polygon").setAttribute("points", points?.join(" ") ?? "0,0 1,0 1,1 0,1");
      Object.assign(label.firstChild, { checked: region.cover, value: place });
      label.lastChild.textContent = ` ${name}`;
    }
  }

  add(box = [0.4, 0.4, 0.2, 0.2].map((share, n) => Math.max(1, Math.round(share * this.size[n % 2])))) {
    this.onChange([...this.list, { ...Regions.DRAWN, box }]);
    this.layer.lastChild.focus({ preventScroll: true });
  }

  toggle(place) {
    this.onChange(this.list.with(place, { ...this.list[place], cover: !this.list[place].cover }));
  }

  moved(region, by) {
    const [width, height] = region.box.slice(2);
    return withBox(region, [clamp(region.box[0] + by[0], 0, this.size[0] - width), clamp(region.box[1] + by[1], 0, this.size[1] - height), width, height]);
  }

  // The box between a fixed point and another.
  spanned(fixed, point) {
    const ends = point.map((value, n) => clamp(value, 0, this.size[n]));
    const lengths = ends.map((value, n) => Math.max(Math.abs(value - fixed[n]), SMALLEST));
    return [...ends.map((value, n) => Math.min(value, fixed[n], this.size[n] - lengths[n])), ...lengths].map(Math.round);
  }

  drag(down) {
    down.preventDefault();
    const [stage, before] = [one("#stage"), this.list];
    const pointOf = ({ clientX, clientY }) => {
      const { left, top, width, height } = stage.getBoundingClientRect();
      return [((clientX - left) / width) * this.size[0], ((clientY - top) / height) * this.size[1]];
    };
    const element = down.shiftKey ? null : down.target.closest(".region");
    const [start, place] = [pointOf(down), [...this.layer.children].indexOf(element)];
    const [region, corner] = [before[place], down.target.dataset.corner?.split(" ").map(Number)];
    const changed = (point) => {
      if (!region) return [...before, { ...Regions.DRAWN, box: this.spanned(start, point) }];
      const by = point.map((value, n) => value - start[n]);
      if (!corner) return before.with(place, this.moved(region, by));
      const at = (ends) => ends.map((end, n) => region.box[n] + end * region.box[n + 2]);
      const box = this.spanned(at(corner.map((end) => 1 - end)), at(corner).map((value, n) => value + by[n]));
      return before.with(place, withBox(region, box));
    };
    element?.focus({ preventScroll: true });
    const dragging = new AbortController();
    const on = (type, listener) => stage.addEventListener(type, listener, { signal: dragging.signal });
    stage.setPointerCapture(down.pointerId);
    on("pointermove", (event) => {
      const isAClick = this.list === before && Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY) < 4;
      if (!isAClick) this.show(changed(pointOf(event)));
    });
    on("pointercancel", () => (dragging.abort(), this.show(before)));
    on("pointerup", () => {
      dragging.abort();
      if (this.list === before) return;
      this.onChange(this.list);
      (element ?? this.layer.lastChild).focus({ preventScroll: true });
    });
  }

  press(event) {
    const place = [...this.layer.children].indexOf(event.target);
    const [region, step] = [this.list[place], Math.max(1, Math.round(Math.max(...this.size) / 200))];
    const by = ARROWS[event.key]?.map((way) => way * step);
    if (by && event.shiftKey) {
      const end = by.map((value, n) => region.box[n] + Math.max(region.box[n + 2] + value, SMALLEST));
      this.onChange(this.list.with(place, withBox(region, this.spanned(region.box.slice(0, 2), end))));
    } else if (by) this.onChange(this.list.with(place, this.moved(region, by)));
    else if ([" ", "Enter"].includes(event.key) || (["Delete", "Backspace"].includes(event.key) && region.cover)) this.toggle(place);
    else return;
    event.preventDefault();
  }

  static DRAWN = { kind: "drawn", cover: true, outline: null, level: "none" };
  static SWITCH = '<label><input type="checkbox"><span></span></label>';
  static REGION = `<div role="checkbox" tabindex="0"><svg viewBox="0 0 1 1" preserveAspectRatio="none"><polygon/></svg>${["0 0", "1 0", "0 1", "1 1"].map((corner) => `<i class="handle" data-corner="${corner}"></i>`).join("")}</div>`;
}
