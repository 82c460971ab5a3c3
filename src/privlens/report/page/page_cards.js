"use strict";
// How a photo and a verdict are drawn. Users' text enters the page only through textContent.
const data = JSON.parse(document.getElementById("data").textContent);
const pictures = JSON.parse(document.getElementById("pictures").textContent);

function add(parent, tag, className = "", text = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { className, textContent: text }));
}

const OTHERS = "all others";
const side = (isPrivate) => (isPrivate ? "private" : "public");
// Probabilities and scores are in tenths of a percentage point.
const percent = (tenths) => `${(tenths / 10).toFixed(1)}%`;
const signed = (value, digits) => `${value.toFixed(digits) < 0 ? "−" : "+"}${Math.abs(value).toFixed(digits)}`;

function outcome(model, index) {
  const verdict = Boolean(model.private[index]);
  return `${verdict === data.photos[index].private ? "rightly" : "wrongly"} ${side(verdict)}`;
}

function countOf(index, category) {
  return data.photos[index].objects.find(([number]) => number === category)?.[1] ?? 0;
}

function nameOf(index, category) {
  const count = countOf(index, category);
  return data.categories[category] + (count > 1 ? ` (${count} found)` : "");
}

// With a model that is given boxes, it shows their scores, even where there is no photo to show.
function addPicture(parent, index, model) {
  const scored = model?.boxes && model.scores[index];
  if (!pictures[index] && !scored) return;
  const { image, size = [240, 180], boxes = [], labels = [] } = pictures[index] ?? {};
  const picture = add(add(parent, "div", "frame"), "div", "picture");
  Object.assign(picture.style, { width: `${(100 * size[0]) / Math.max(...size)}%`, aspectRatio: size.join("/") });
  if (image) Object.assign(add(picture, "img"), { src: image, alt: data.photos[index].id, width: size[0], height: size[1] });
  const addBox = (edges, className) => {
    const [left, top, width, height] = edges.map((edge) => `${edge}%`);
    const box = add(picture, "div", className);
    Object.assign(box.style, { left, top, width, height });
    return box;
  };
  if (scored) {
    for (const [place, [, score, ...edges]] of [...scored.entries()].reverse()) {
      add(addBox(edges, `box scored towards-${side(score > 0)}`), "span", "", place + 1);
    }
    return;
  }
  for (const edges of boxes) addBox(edges, "box");
  for (const [text, left, top] of labels) {
    Object.assign(add(picture, "span", "label", text).style, { left: `${left}%`, top: `${top}%` });
  }
}

// The steps from the empty photo to this one. They add up exactly: the last takes what is left.
function steps(model, index) {
  const every = model.scores[index].map(([category, score], place) => ({
    name: model.boxes ? `${place + 1}. ${data.categories[category]}` : nameOf(index, category),
    score,
  }));
  if (model.rule) {
    const name = `${data.categories[model.rule.person]} (${countOf(index, model.rule.person)} found)`;
    return [{ name, score: model.result[index] - model.start[index] }];
  }
  const idle = every.filter((row) => !row.score);
  const rows = idle.length > 2 ? [...every.filter((row) => row.score), { name: OTHERS, score: 0 }] : every;
  const rest = rows.reduce((left, row) => left - row.score, model.result[index] - model.start[index]);
  if (Math.abs(rest) > every.length / 2 + 1 || !rows.length) return rest ? [...rows, { name: OTHERS, score: rest }] : rows;
  rows[0].score += rest;
  return rows;
}

const thresholdOf = (model, index) => model.thresholds[data.photos[index].fold];

function reason(model, index) {
  const verdict = side(model.private[index]);
  if (model.rule) {
    const people = countOf(index, model.rule.person);
    const found = ["no person", "one person", "two people"][people] ?? `${people} people`;
    const isCrowd = model.rule.most && people > model.rule.most;
    return `Called ${verdict} for showing ${found}${isCrowd ? ": the rule takes three or more for a crowd" : ""}.`;
  }
  if (!model.explained[index]) return model.start.length ? "This photo was not explained." : "This model gives no reasons.";
  const sign = model.private[index] ? 1 : -1;
  const rows = steps(model, index).filter((row) => row.score).sort((a, b) => Math.abs(b.score) - Math.abs(a.score));
  const named = (row) => (row.name === OTHERS ? "the sum of many small effects" : `“${row.name}”`);
  const [largest] = rows;
  const [strongest, next] = rows.filter((row) => sign * row.score > 0);
  const against = largest && largest !== strongest ? `The largest effect, that of ${named(largest)}, is towards ${side(sign < 0)}` : "";
  if (strongest && side(model.start[index] > thresholdOf(model, index)) !== verdict) {
    const isClose = next && next.score / strongest.score > 0.8;
    const lead = isClose ? `for several reasons of like weight, such as ${named(strongest)}` : `mainly for ${named(strongest)}`;
    return `Called ${verdict} ${lead}.${against && ` ${against}.`}`;
  }
  const start = `Called ${verdict}, as an empty photo is`;
  if (!largest) return `${start}: nothing in it has an effect.`;
  if (against) return `${start}. ${against}, but is not enough.`;
  return `${start}. The largest effect, that of ${named(largest)}, is towards ${verdict} too.`;
}

function addSteps(parent, model, index) {
  const rows = model.explained[index] ? steps(model, index) : [];
  const bars = [];
  let place = model.start[index];
  if (model.explained[index]) bars.push(["an empty photo", 0, place, "start", percent(place)]);
  for (const { name, score } of rows) {
    bars.push([name, place, place + score, `step to-${side(score > 0)}`, score ? signed(score / 10, 1) : "0"]);
    place += score;
  }
  bars.push(["this photo", 0, model.result[index], `result to-${side(model.private[index])}`, percent(model.result[index])]);
  const ends = bars.flatMap(([, from, to]) => [from, to]);
  const [low, high] = [Math.min(...ends), Math.max(1000, ...ends)];
  const share = (tenths) => `${(100 * tenths) / (high - low)}%`;
  const plot = add(parent, "div", "plot steps");
  for (const [name, from, to, kind, text] of bars) {
    add(plot, "div", "name", name);
    const track = add(plot, "div", "track");
    Object.assign(add(track, "i", `bar ${kind}`).style, { left: share(Math.min(from, to) - low), width: share(Math.abs(to - from)) });
    add(track, "i", "baseline").style.left = share(thresholdOf(model, index) - low);
    add(plot, "div", "value", text);
  }
}

function addVerdict(parent, model, index, isNamed) {
  const verdict = add(parent, "div", "verdict");
  const heading = add(verdict, "p");
  add(heading, "span", isNamed ? "" : "in-print", `${model.title}: `);
  add(heading, "strong", `outcome ${side(model.private[index])}`, outcome(model, index));
  if (model.boxes && isNamed) addPicture(verdict, index, model);
  add(verdict, "p", "reason", reason(model, index));
  addSteps(verdict, model, index);
  const change = model.sentences[model.change[index]];
  const remarks = [change && `${change[0].toUpperCase()}${change.slice(1)}.`, model.explained[index] === 2 && "Scores are sampled, not exact."];
  if (remarks.some(Boolean)) add(verdict, "p", "quiet", remarks.filter(Boolean).join(" "));
}

function addFacts(parent, index) {
  const { objects, votes, private: isPrivate } = data.photos[index];
  const said = votes.length ? `: ${votes.filter(([vote]) => vote).length} of ${votes.length} annotators said private` : "";
  add(parent, "p", "", `Labelled ${side(isPrivate)}${said}.`);
  const found = objects.map(([category, count, value]) => `${data.categories[category]} (${count > 1 ? `${count} found, ` : ""}${count ? "confidence " : ""}${value})`);
  add(parent, "p", "quiet", found.length ? `Found: ${found.join(", ")}.` : "Nothing was found in it.");
  if (votes[0]?.length !== 3) return;
  const list = add(parent, "ul", "quiet votes");
  for (const [vote, crowd, own] of votes) {
    const expected = side(crowd + own > 0);
    add(list, "li", "", `Most people ${signed(crowd, 2)}, this annotator ${signed(own, 2)} (log odds): expected ${expected}, said ${side(vote)}.`);
  }
}
