// The Traversal view: one ray among circles, step by step.
import { Latest, askJson } from "../common/server.js";
import { change, state } from "../common/state.js";
import { $, OUTLINES, STRUCTURES, distance, element, whole } from "../common/widgets.js";
import { costBar, totalOf } from "../steps/inspector.js";
import { Traversal } from "../steps/traversal.js";
import { HANDLE_DISTANCE, NEW_TREE } from "./editor.js";
import { PLANE } from "./pen.js";

const WORDS = { noun: "circle", primitive: (step) => `circle ${step.primitive + 1}` };
const STRUCTURE_NOTES = {
  sah: "Its boxes are chosen by the surface-area heuristic (SAH), which the Build view explains.",
  median: "Each box is split into two with equally many circles, wherever they lie.",
  kd: "Space itself is cut in two again and again, so cells never overlap, but a circle may lie in several.",
  grid: "Equal cells, taken one by one along the ray.",
  brute: "No structure: every circle is tested.",
};
const MOST_LABELLED = 40;
const FAR = PLANE.width + PLANE.height;

// A circle may lie in several cells, and is then ruled out only once all of them are.
function circleStates({ circles, tree }, now) {
  const ranks = ["missed", "pruned", "unreached"];
  const states = circles.map(() => (tree.root ? "missed" : "unreached"));
  for (const node of tree.nodes.values()) {
    const own = node.leaf && (ranks.includes(now.stateOf(node)) ? now.stateOf(node) : "unreached");
    for (const index of node.primitives)
      if (ranks.indexOf(own) > ranks.indexOf(states[index])) states[index] = own;
  }
  for (const step of now.tested) states[step.primitive] = "visited";
  if (now.best) states[now.best.primitive] = "best";
  return states;
}

function paintSlabs(pen, { lower, upper }) {
  const strips = {
    "slab-x": { lower: [lower[0], -FAR], upper: [upper[0], FAR] },
    "slab-y": { lower: [-FAR, lower[1]], upper: [FAR, upper[1]] },
  };
  for (const [fill, strip] of Object.entries(strips))
    pen.draw([pen.box(strip)], { fill, alpha: 0.16 });
  const [x, y] = [0, 1].map((axis) => (lower[axis] + upper[axis]) / 2);
  pen.label(
    "x slab",
    [
      [x, 2],
      [x, 98],
    ],
    "slab-x",
  );
  pen.label(
    "y slab",
    [
      [152, y],
      [8, y],
    ],
    "slab-y",
  );
}

function paintBoxes(pen, { tree, setting }, now) {
  const own = (kind) => [...now.ownStates.keys()].filter((node) => now.stateOf(node) === kind);
  const boxes = (nodes) => nodes.map((node) => pen.box(node));
  if (tree.nodes.size < 300 || setting.structure === "grid") {
    const unreached = [...tree.nodes.values()].filter((node) => now.stateOf(node) === "unreached");
    pen.draw(boxes(unreached), { ...OUTLINES.unreached, alpha: now.position ? 0.35 : 0.8 });
  }
  const visited = own("visited");
  pen.draw(boxes(own("pruned")), { fill: "hatch", alpha: 0.3 });
  pen.draw(boxes(visited.filter((node) => node.leaf)), { fill: "visited", alpha: 0.14 });
  pen.draw(boxes(visited), { ...OUTLINES.visited, alpha: visited.length > 60 ? 0.3 : 0.75 });
  for (const kind of ["missed", "pruned", "waiting"]) pen.draw(boxes(own(kind)), OUTLINES[kind]);
}

// Among thousands, the untested circles are plain dots, and the boxes around them show their state.
function paintUntested(pen, of, isPile, areDots) {
  const discs = (...kinds) => kinds.flatMap(of).map((circle) => pen.circle(circle));
  if (areDots && !isPile)
    return pen.draw(discs("missed", "unreached", "pruned"), { fill: "unreached", alpha: 0.6 });
  // Circles that all overlap would hide each other, so they are only outlined.
  const draw = (kind, style) =>
    pen.draw(discs(kind), isPile ? { ...style, fill: null, alpha: 0.35 } : style);
  draw("missed", { ...OUTLINES.missed, fill: "ground", width: 1.3 });
  const crosses = isPile ? [] : of("missed").map((circle) => pen.cross(circle));
  pen.draw(crosses, { line: "missed", width: 1.4 });
  draw("unreached", { fill: "raised", line: "soft" });
  draw("pruned", { fill: "ground", line: "pruned" });
  draw("pruned", { fill: "hatch", line: "pruned" });
}

function paintCircles(pen, { circles, preset }, states) {
  const of = (kind) => circles.filter((circle, index) => circle && states[index] === kind);
  const discs = (kind, extraPixels) => of(kind).map((circle) => pen.circle(circle, extraPixels));
  const isPile = preset === "overlap";
  paintUntested(pen, of, isPile, circles.length > 600);
  pen.draw(
    discs("visited"),
    isPile ? { line: "visited", alpha: 0.35 } : { fill: "visited", line: "visited" },
  );
  if (!isPile) pen.draw(discs("best"), { fill: "best" });
  pen.draw(discs("best", 3), { line: "best", width: 1.8 });
  const tints = { unreached: "text", visited: "ground", best: "ground" };
  for (const [index, circle] of isPile ? [] : circles.entries())
    if (circle && tints[states[index]]) pen.number(circle, `${index + 1}`, tints[states[index]]);
}

// The point that lies `t` along the ray, and `aside` to its left.
function pointOf({ x, y, angle }, t, aside = 0) {
  const [cosine, sine] = [Math.cos, Math.sin].map((of) => of((angle * Math.PI) / 180));
  return [x + t * cosine - aside * sine, y + t * sine + aside * cosine];
}

function paintRay(pen, ray, now) {
  const { x, y } = ray;
  const along = (t, aside) => pointOf(ray, t, aside);
  const end = now.best?.entry ?? FAR;
  pen.draw([pen.line(along(end), along(FAR))], { line: "text", alpha: 0.45, dashes: [2, 5] });
  pen.draw([pen.line(along(0), along(end))], { line: "ground", width: 4.5, alpha: 0.6 });
  pen.draw([pen.line(along(0), along(end))], { line: "text", width: 2 });
  const arm = 6 / pen.view.zoom;
  const barbs = [arm, -arm].map((aside) =>
    pen.line(along(HANDLE_DISTANCE - arm, aside), along(HANDLE_DISTANCE + arm / 2)),
  );
  pen.draw(barbs, { line: "text", width: 2.5 });
  pen.draw([pen.circle([x, y, 0], 11)], { fill: "text", alpha: 0.18 });
  pen.draw([pen.circle([x, y, 0], 4)], { fill: "text" });
}

// Marks the distances that the sentence compares, where they are on the ray.
function paintDistances(pen, { circles }, run, now) {
  const obstacles = circles.length > 200 ? [] : circles.filter(Boolean);
  const mark = (t, words, tint) =>
    pen.callout(`${words} ${distance(t)}`, pointOf(run.setting, t), tint, obstacles);
  const { step, best } = now;
  if (best) mark(best.entry, "hit at", "best");
  const isChoice = step?.kind === "defer" || run.steps[now.position - 2]?.kind === "defer";
  const compared = isChoice && step?.node ? step.node.parent.children : [step?.node];
  for (const node of compared.filter(Boolean)) {
    const { entry } = run.stepsOf.get(node)[0];
    if (entry > 1e-30) mark(entry, `${node.name} starts at`, now.stateOf(node));
  }
}

function paint(pen, scene, run, now) {
  if (state.slabs && now.slabStep) paintSlabs(pen, now.slabStep);
  paintBoxes(pen, run, now);
  paintCircles(pen, scene, now.primitiveStates);
  const { step, pointed } = now;
  if (step) {
    const shape = step.node ? pen.box(step.node, 4) : pen.circle(scene.circles[step.primitive], 6);
    pen.draw([shape], { line: "text", width: 2 });
  }
  if (pointed) {
    pen.draw([pen.box(pointed)], { fill: "accent", alpha: 0.13 });
    pen.draw([pen.box(pointed, 2)], { line: "accent", width: 2.5 });
    pen.labelBox(pointed.name, pointed, "accent");
  }
  paintRay(pen, run.setting, now);
  // A large tree names only its large boxes, and a small screen leaves out the visited leaves.
  const isSmallTree = run.tree.nodes.size <= MOST_LABELLED && run.setting.structure !== "grid";
  const isLarge = ({ lower, upper }) =>
    Math.min(upper[0] - lower[0], upper[1] - lower[1]) * pen.view.zoom > 36;
  const named = [...now.ownStates.keys()].filter((node) => {
    const isSkipped = now.stateOf(node) === "visited" && !(node.leaf && pen.view.zoom > 2.6);
    return (
      node !== pointed && (node === step?.place || (!isSkipped && (isSmallTree || isLarge(node))))
    );
  });
  for (const node of named.slice(-MOST_LABELLED).reverse())
    pen.labelBox(node.name, node, now.stateOf(node));
  paintDistances(pen, scene, run, now);
}

export class TraversalView {
  constructor(editor, inspector) {
    Object.assign(this, { editor, inspector });
    this.latest = new Latest(
      (asked) => this.#load(asked),
      () => state.view === "traversal" && this.#show(),
    );
    this.#addStructures();
    $("show-slabs").onchange = () => change({ slabs: Number($("show-slabs").checked) });
  }

  update() {
    const { structure, x, y, angle, nearFirst, prune } = state;
    const recipe = this.editor.recipe(structure);
    for (const input of $("structures").querySelectorAll("input"))
      input.checked = input.value === structure;
    $("show-slabs").checked = state.slabs;
    $("leaf").disabled = ["grid", "brute"].includes(structure);
    this.editor.showControls();
    if (this.latest.want({ recipe, ray: { x, y, angle, nearFirst, prune } })) this.#show();
  }

  async #load({ recipe, ray }) {
    const scene = await this.editor.load(recipe);
    const { traversal, costs } = await askJson("plane/ray", { ...recipe, ...ray });
    return {
      scene,
      costs,
      run: new Traversal(traversal, scene.tree, { ...recipe, ...ray }, WORDS),
    };
  }

  #show() {
    const { scene, costs, run } = this.latest.answer;
    const fields = { step: "step", box: "box" };
    const now = this.inspector.show(run, fields, 2, (at) => circleStates(scene, at));
    this.editor.show(scene, {
      hasRay: true,
      paint: (pen) => paint(pen, scene, run, now),
      onHover: (node) => this.inspector.hover(node),
      onSelect: (node) => change({ box: node?.key ?? "" }),
    });
    const gridWins = totalOf(costs.grid) < totalOf(costs.sah) && scene.preset === "even";
    $("structure-note").textContent =
      `${STRUCTURE_NOTES[run.setting.structure]}${gridWins ? " A grid wins on evenly spread circles, but try it on the teapot in a stadium." : ""}`;
    const most = Math.max(...Object.values(costs).map(totalOf));
    for (const [structure, row] of Object.entries(this.rows)) {
      row.bar.replaceChildren(costBar(costs[structure], most));
      row.total.textContent = whole(totalOf(costs[structure]));
    }
  }

  #addStructures() {
    this.rows = {};
    for (const [structure, name] of Object.entries(STRUCTURES)) {
      const onchange = () => change({ ...NEW_TREE, structure });
      const input = element("input", {
        type: "radio",
        name: "structures",
        value: structure,
        onchange,
      });
      const row = (this.rows[structure] = { bar: element("div"), total: element("span") });
      $("structures").append(
        element("div", {}, element("label", {}, input, name), row.bar, row.total),
      );
    }
  }
}
