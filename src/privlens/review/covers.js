"use strict";
// The covers on the original: showing a person, and drawing, moving and resizing.
//
// Nothing is uncovered by accident. A tap counts only if it is short, still and single. A cover
// moves only while it is selected, and a tap never selects a person. All else that a finger does
// scrolls and zooms.
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const LONGEST_TAP = 500; // milliseconds
const DOUBLE_TAP = 300;
const STILL = 5; // points on the screen
const ARROW_STEP = 3;
const SMALL_ON_SCREEN = 44;
const frame = one("#frame");

class Covers {
  // `save(edit, selection)` sends an edit. It gives the selection the id that its cover then has.
  constructor(save) {
    this.save = save;
    this.things = [];
    this.size = [1, 1];
    this.isActive = false;
    this.selection = null; // an `id` and a `box`, which may not be saved yet
    this.gesture = null;
    this.tap = null; // the timer that waits for a second one
    this.nudge = null; // the timer that waits for more arrows
    stage.addEventListener("pointerdown", (event) => this.press(event));
    frame.addEventListener("keydown", (event) => this.key(event));
    one("#switches").addEventListener("click", (event) => this.clickInList(event));
  }

  // Numbers go from left to right. A person's own face has theirs.
  show(things, size) {
    const own = things.filter((thing) => !thing.isFound);
    const found = things.filter((thing) => thing.isFound && !thing.owner).sort((a, b) => centreOf(a.box)[0] - centreOf(b.box)[0]);
    this.things = [...found, ...own].flatMap((thing, n) => [
      { ...thing, number: n + 1, name: `${n + 1}. ${thing.kind}` },
      ...things.filter(({ owner }) => owner === thing.id).map((face) => ({ ...face, name: `face of ${n + 1}` })),
    ]);
    this.size = size;
    const selected = this.things.find(({ id }) => id === this.selection?.id);
    if (!selected?.isOn && !this.selection?.unsaved && !this.gesture) this.selection = null;
    this.drawList();
    this.draw();
  }

  draw() {
    const inPercent = (box) => box.map((value, n) => `${(100 * value) / this.size[n % 2]}%`);
    const shapes = [];
    const numbers = [];
    for (const thing of this.things) {
      const isOwnersLike = this.things.some(({ id, isOn }) => id === thing.owner && isOn === thing.isOn);
      for (const { box, outline } of isOwnersLike ? [] : thing.regions) {
        const polygon = document.createElementNS("http://www.w3.org/2000/svg", "polygon");
        polygon.setAttribute("points", (outline ?? cornersOf(box)).join(" "));
        polygon.setAttribute("class", thing.isOn ? "on" : "off");
        shapes.push(polygon);
      }
      if (thing.number) {
        const number = Object.assign(document.createElement("span"), { textContent: thing.number, className: thing.isOn ? "on" : "off" });
        const head = this.things.find(({ owner }) => owner === thing.id) ?? thing;
        [number.style.left, number.style.top] = inPercent([centreOf(head.box)[0], head.box[1]]);
        numbers.push(number);
      }
    }
    one("#shapes").setAttribute("viewBox", `0 0 ${this.size.join(" ")}`);
    one("#shapes").replaceChildren(...shapes);
    one("#numbers").replaceChildren(...numbers);
    frame.hidden = !this.selection;
    if (this.selection) [frame.style.left, frame.style.top, frame.style.width, frame.style.height] = inPercent(this.selection.box);
  }

  // Rows are kept, so that the focus is.
  drawList() {
    const list = one("#switches div");
    const row = '<span><label><input type="checkbox"> <span></span></label> <button data-action="select">Move</button> <button data-action="delete">Delete</button></span>';
    while (list.childElementCount > this.things.length) list.lastChild.remove();
    while (list.childElementCount < this.things.length) list.insertAdjacentHTML("beforeend", row);
    for (const [n, thing] of this.things.entries()) {
      const [box, name, select, remove] = list.children[n].querySelectorAll("input, span, button");
      Object.assign(box, { checked: thing.isOn, hidden: !thing.isFound });
      Object.assign(select, { ariaLabel: `Move ${thing.name}`, ariaDisabled: !thing.isOn, hidden: Boolean(thing.owner) });
      Object.assign(remove, { ariaLabel: `Delete ${thing.name}`, hidden: thing.isFound });
      name.textContent = thing.name;
    }
  }

  clickInList(event) {
    const thing = this.things[[...one("#switches div").children].findIndex((row) => row.contains(event.target))];
    const action = event.target.dataset.action;
    if (!thing || !this.isActive) return event.preventDefault();
    if (event.target.matches("input") && thing.isFound) this.edit({ action: event.target.checked ? "cover" : "show", thing: thing.id });
    // After a double click, the second would find the next row there.
    if (action === "delete" && event.detail < 2) this.edit({ action: "delete", thing: thing.id });
    if (action === "select" && thing.isOn) this.select(thing, true);
  }

  select(thing, scrolls = false) {
    this.flush();
    this.selection = thing && { id: thing.id, box: thing.box };
    frame.ariaLabel = thing ? `${thing.name}, selected` : "";
    this.draw();
    if (thing) frame.focus({ preventScroll: !scrolls });
  }

  edit(edit, selection) {
    this.flush();
    this.save(edit, selection);
  }

  add(box) {
    const [x, y, width, height] = partInView();
    box ??= spanned([x + 0.4 * width, y + 0.4 * height], [x + 0.6 * width, y + 0.6 * height], this.size);
    this.select({ id: null, box, name: "The new cover" });
    this.edit({ action: "add", box }, this.selection);
  }

  // Arrows that are not saved yet are.
  flush() {
    if (!this.nudge) return;
    clearTimeout(this.nudge);
    this.nudge = null;
    const { selection } = this;
    selection.unsaved -= 1;
    this.save({ action: "move", box: selection.box, continues: selection.wasNudged === true }, selection);
    selection.wasNudged = true;
  }

  // Before the editor turns to another photo, or to an earlier state.
  letGo() {
    this.gesture?.cancel();
    clearTimeout(this.tap);
    this.tap = null;
    this.select(null);
  }

  press(down) {
    if (this.gesture) return this.gesture.cancel(); // a second finger
    if (!this.isActive || down.button !== 0 || !down.isPrimary) return;
    this.flush();
    const start = pointOf(down);
    const { selection } = this;
    const before = selection?.box;
    const corner = down.target.dataset.corner?.split(" ").map(Number);
    const holds = frame.contains(down.target) && (corner || this.isOnSelection(start));
    const draws = !holds && down.pointerType === "mouse";
    let hasMoved = false;
    const listening = new AbortController();
    const on = (type, listener) => addEventListener(type, (event) => event.pointerId === down.pointerId && listener(event), { signal: listening.signal });
    const end = () => {
      listening.abort();
      this.gesture = null;
    };
    const cancel = () => {
      end();
      this.selection = selection && Object.assign(selection, { box: before });
      this.draw();
    };
    this.gesture = { cancel };
    if (down.pointerType === "mouse") down.preventDefault();
    on("pointercancel", cancel);
    on("pointermove", (event) => {
      hasMoved ||= Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY) > STILL;
      if (!hasMoved) return;
      const by = pointOf(event).map((value, n) => value - start[n]);
      if (holds) selection.box = corner ? resized(before, corner, by, this.size) : moved(before, by, this.size);
      if (draws) this.selection = { id: null, box: spanned(start, pointOf(event), this.size) };
      this.draw();
    });
    on("pointerup", (event) => {
      end();
      if (hasMoved && draws) this.add(this.selection.box);
      else if (hasMoved && holds) this.edit({ action: "move", box: selection.box }, Object.assign(selection, { wasNudged: false }));
      else if (!hasMoved && !holds && event.timeStamp - down.timeStamp < LONGEST_TAP) this.tapped(start);
    });
  }

  // A small cover can be taken anywhere on its grip.
  isOnSelection(point) {
    const { id, box, unsaved } = this.selection;
    const thing = this.things.find((each) => each.id === id);
    return !thing || unsaved || Math.min(box[2], box[3]) < SMALL_ON_SCREEN * pixelsPerPoint() || isOnThing(point, thing);
  }

  // Two taps zoom.
  tapped(point) {
    if (this.tap) {
      clearTimeout(this.tap);
      this.tap = null;
      return zoomTo(one("#zoom").value === "1" ? 4 : 1, point);
    }
    const hit = thingAt(point, this.things);
    const isAPerson = hit?.isFound && hit.part !== "other";
    // A tap beside the selection only ends it.
    const toggles = isAPerson && !this.selection;
    this.select(!isAPerson && hit?.isOn ? hit : null);
    this.tap = setTimeout(() => {
      this.tap = null;
      if (!toggles) return;
      const owner = this.things.find(({ id, isOn }) => id === hit.owner && isOn === hit.isOn);
      this.edit({ action: hit.isOn ? "show" : "cover", thing: (owner ?? hit).id });
    }, DOUBLE_TAP);
  }

  key(event) {
    const { selection } = this;
    if (!selection || this.gesture || !this.isActive) return;
    const by = ARROWS[event.key]?.map((way) => way * Math.max(1, Math.round(ARROW_STEP * pixelsPerPoint())));
    const isFound = this.things.some(({ id, isFound }) => id === selection.id && isFound);
    if (by) {
      selection.box = event.shiftKey ? resized(selection.box, [1, 1], by, this.size) : moved(selection.box, by, this.size);
      if (!this.nudge) selection.unsaved = (selection.unsaved ?? 0) + 1;
      clearTimeout(this.nudge);
      this.nudge = setTimeout(() => this.flush(), 200);
      one("#saved").textContent = "Saving…";
      this.draw();
    } else if (event.key === "Delete" && !isFound) this.edit({ action: "delete" }, selection);
    else return;
    event.preventDefault();
  }
}
