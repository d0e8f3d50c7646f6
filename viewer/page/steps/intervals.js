// Two charts of distances along the ray: its interval above the stack, and one box's slab test.
import { $, clamp, distances, svg, whole } from "../common/widgets.js";

const ROW = 21;
const LABELS = 56; // pixels to the left of the bars
const VALUES = 92; // and to their right
const AXES = ["x", "y", "z"];

// Rows of bars over one axis of distance.
class Chart {
  constructor(id, low, high) {
    this.frame = $(id);
    Object.assign(this, { low, high, width: this.frame.clientWidth, parts: [] });
    this.rows = Math.max(4, Math.floor((this.frame.clientHeight - 16) / ROW));
    this.bottom = this.rows * ROW;
  }

  x(value) {
    const share = clamp((value - this.low) / (this.high - this.low) || 0, 0, 1);
    return LABELS + share * (this.width - LABELS - VALUES);
  }

  text(x, row, words, kind = "") {
    this.parts.push(svg("text", { x, y: (row + 0.5) * ROW, class: kind }, words));
  }

  bar(row, label, from, to, kind, words = distances(from, to).join(" to ")) {
    const [x, width] = [this.x(from), Math.max(2, this.x(to) - this.x(from))];
    const bar = svg("rect", { x, y: row * ROW + 5, width, height: ROW - 10, rx: 2 });
    this.parts.push(svg("g", { class: `bar ${kind}` }, bar));
    this.text(0, row, label);
    this.text(this.width, row, words, "before");
  }

  mark(value, words, kind) {
    const x = this.x(value);
    this.parts.unshift(svg("path", { d: `M${x} 0V${this.bottom + 2}`, class: `mark ${kind}` }));
    const middle = clamp(x, LABELS + 3.3 * words.length, this.width);
    this.parts.push(svg("text", { x: middle, y: this.bottom + 10, class: `tick ${kind}` }, words));
  }

  finish(description) {
    const axis = svg("path", {
      d: `M${LABELS} ${this.bottom}H${this.width - VALUES}`,
      class: "axis",
    });
    this.text(0, this.rows, "distance", "faint");
    this.frame.ariaLabel = description;
    this.frame.replaceChildren(
      svg("svg", { width: this.width, height: this.bottom + 18 }, axis, ...this.parts),
    );
  }
}

// The distances at which something happens, with a margin. They start at 0 unless that is far off.
function rangeOf(run) {
  let [low, high] = [Infinity, 0];
  for (const { entry, kind } of run.steps) {
    if (entry === undefined) continue;
    high = Math.max(high, entry);
    if (kind === "defer" || kind === "hit") low = Math.min(low, entry);
  }
  const margin = (high - low) * 0.4;
  return low > 0.7 * high && margin > 0 ? [low - margin, high + margin] : [0, 1.4 * high || 1];
}

// Deep in a model's tree the distances to compare lie close together, so the chart closes in on them.
function closeIn([low, high], values) {
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const spread = most - least;
  return spread > 0 && spread < 0.03 * (high - low) ? [least - spread, most + spread] : [low, high];
}

export function drawStack(run, now) {
  const end = now.best?.entry ?? run.tmax;
  const taken = now.step?.isPopped || now.step?.kind === "prune" ? [now.step] : [];
  const rows = [...taken, ...now.stack.toReversed()];
  const compared = [now.best, ...rows.slice(0, 4)].filter(Boolean).map((step) => step.entry);
  const chart = new Chart("stack", ...closeIn((run.range ??= rangeOf(run)), compared));
  const [endWords] = distances(end, rows[0]?.entry ?? end);
  const interval = `0 to ${endWords}`;
  chart.bar(0, "ray", 0, end, "ray", interval);
  if (now.best) chart.mark(end, `best hit ${endWords}`, "best");
  const fitting = rows.length < chart.rows ? rows : rows.slice(0, chart.rows - 2);
  for (const [index, step] of fitting.entries()) {
    const state = now.stateOf(step.node);
    const words = `starts at ${distances(step.entry, end)[0]}`;
    chart.bar(index + 1, `${run.boxNoun} ${step.node.name}`, step.entry, step.exit, state, words);
  }
  const rest = rows.length - fitting.length;
  if (rest) chart.text(0, chart.rows - 1, `and ${whole(rest)} more below`, "faint");
  if (!rows.length) chart.text(chart.width, 1, "empty stack", "before faint");
  const names = now.stack.toReversed().map((step) => step.node.name);
  chart.finish(`The ray runs from ${interval}. On the stack: ${names.join(", ") || "nothing"}.`);
}

function explainSlabs(step, slabs, name) {
  const firstOut = slabs.reduce((a, b) => (b.to < a.to ? b : a));
  const lastIn = slabs.reduce((a, b) => (b.from > a.from ? b : a));
  if (step.outcome !== "missed") {
    const [entry, exit] = distances(step.entry, step.exit);
    const all = slabs.length === 2 ? "both" : "all three";
    return `The ray is in ${all} slabs from ${entry} to ${exit}, so it crosses ${name}.`;
  }
  const outside = slabs.find((slab) => Math.abs(slab.from) === Infinity && slab.from === slab.to);
  if (outside) return `The ray runs beside the ${outside.axis} slab, so it misses ${name}.`;
  if (firstOut.to < 0)
    return `The ${firstOut.axis} slab lies behind the ray, so it misses ${name}.`;
  if (firstOut.to >= lastIn.from)
    return `The slabs overlap only past the ray's end, so it misses ${name}.`;
  const [out, into] = distances(firstOut.to, lastIn.from);
  return `The ray leaves the ${firstOut.axis} slab at ${out} before it enters the ${lastIn.axis} slab at ${into}, so it misses ${name}.`;
}

// The distances around where the slabs overlap or fail to. A slab that the ray is nearly parallel
// to is far longer than the others, and is cut off.
function rangeAround(slabs, middle) {
  const lengths = slabs.map(({ from, to }) => to - from).filter(Number.isFinite);
  const reach = 4 * Math.min(...lengths) + Math.max(...middle) - Math.min(...middle);
  const ends = slabs.flatMap(({ from, to }) => [from, to]).filter(Number.isFinite);
  const low = Math.max(Math.min(...ends), Math.min(...middle) - reach);
  const high = Math.min(Math.max(...ends), Math.max(...middle) + reach);
  return [low - 0.06 * (high - low), high + 0.06 * (high - low)];
}

// `step` is the test of a box, if there is one to show.
export function drawSlabs(run, step, axes) {
  if (!step?.slabs) {
    $("slabs").replaceChildren();
    $("slabs").ariaLabel = "No box";
    $("slabs-note").textContent = run.tree.root
      ? `A slab is the strip between two opposite sides of a ${run.boxNoun}. Step to a ${run.boxNoun}, or point at one that the ray tests.`
      : "There are no boxes to test.";
    return;
  }
  // The library tilts a ray that is parallel to a slab, by too little to matter.
  const far = 1e6 * run.range[1];
  const bound = (value) => (Math.abs(value) > far ? value * Infinity : value);
  const slabs = AXES.slice(0, axes).map((axis, index) => {
    const [from, to] = step.slabs[index].map(bound);
    return { axis, from, to };
  });
  const lastIn = Math.max(...slabs.map(({ from }) => from));
  const firstOut = Math.min(...slabs.map(({ to }) => to));
  const middle = [lastIn, firstOut].filter(Number.isFinite);
  const chart = new Chart("slabs", ...rangeAround(slabs, middle.length ? middle : [0]));
  chart.rows = axes + 1;
  chart.bottom = chart.rows * ROW;
  for (const [row, { axis, from, to }] of slabs.entries()) {
    chart.bar(row, `${axis} slab`, from, to, `slab-${axis}`, from === to ? "never" : undefined);
  }
  const name = `${run.boxNoun} ${step.node.name}`;
  if (step.outcome === "missed") {
    chart.text(0, axes, name);
    chart.text(chart.width, axes, "missed", "before");
    for (const value of middle) chart.mark(value, "", "gap");
  } else {
    chart.bar(axes, name, step.entry, step.exit, "visited");
    for (const value of [step.entry, step.exit]) chart.mark(value, "", "gap");
  }
  $("slabs-note").textContent = explainSlabs(step, slabs, name);
  chart.finish(
    slabs.map((s) => `${s.axis} slab from ${distances(s.from, s.to).join(" to ")}`).join(", "),
  );
}
