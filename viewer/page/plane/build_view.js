// The Build view: a BVH grows one split at a time, each chosen from the builder's own candidates.
import { Latest, askJson } from "../common/server.js";
import { change, state } from "../common/state.js";
import {
  $,
  OUTLINES,
  choices,
  counted,
  element,
  figure,
  percent,
  slider,
  whole,
} from "../common/widgets.js";
import { ancestry } from "../steps/tree.js";
import { drawCostChart } from "./cost_chart.js";
import { NEW_TREE } from "./editor.js";

const MOST_WHOLE = 130; // nodes of a tree that is drawn to its leaves
const TOP_LEVELS = 3; // of a larger one
const SIDES = ["slab-x", "slab-y"]; // the two sides' colours
const SIDE_NAMES = [
  ["left", "right"],
  ["below", "above"],
];

const sumOf = (split) =>
  `${split.sides.map((side) => `${percent(side.share)} × ${whole(side.count)}`).join(" + ")} = ${figure(split.cost)}`;
const placeOf = (split) => `${"xy"[split.axis]} = ${figure(split.plane)}`;

function describeSplit(node, splits, rule) {
  const [median, cheapest] = [splits[0], splits.find((split) => split.cheapest)];
  const taken = rule === "sah" ? cheapest : median;
  const parts = taken.sides.map(
    (side, index) =>
      `${whole(side.count)} ${SIDE_NAMES[taken.axis][index]} in ${node.children[index].name}`,
  );
  const head = `Split box ${node.name}'s ${counted(node.held.size, "circle")} at ${placeOf(taken)}: ${parts.join(", ")}.`;
  const [own, other] = [figure(taken.cost), figure((rule === "sah" ? median : cheapest).cost)];
  if (splits.length === 1)
    return `${head} Their centres are all the same, so they are only halved.`;
  return rule === "sah"
    ? `${head} That is the cheapest of ${counted(splits.length - 1, "candidate")}, at a cost of ${own}; the median's is ${own === other ? "the same" : other}.`
    : `${head} The median halves the count along the longer spread, at a cost of ${own}; the SAH's choice costs ${own === other ? "the same" : other}.`;
}

function paint(pen, { circles, preset }, { node, shown, made, pointed }) {
  const discs = (indices) => indices.map((index) => pen.circle(circles[index]));
  const isPile = preset === "overlap";
  pen.draw(
    [...made].map((one) => pen.box(one)),
    { ...OUTLINES.visited, width: 1, alpha: node ? 0.4 : 0.8 },
  );
  const others = [...circles.keys()].filter((index) => circles[index] && !node?.held.has(index));
  pen.draw(discs(others), { fill: isPile ? null : "raised", line: node ? "unreached" : "soft" });
  if (node) {
    const { axis, plane, sides } = shown;
    const inOrder = [...node.held].sort((a, b) => circles[a][axis] - circles[b][axis]);
    for (const [index, side] of sides.entries()) {
      const tint = SIDES[index];
      pen.draw([pen.box(side)], { fill: tint, alpha: 0.12 });
      pen.draw([pen.box(side)], { line: tint, width: 1.6 });
      const own = index ? inOrder.slice(sides[0].count) : inOrder.slice(0, side.count);
      pen.draw(
        discs(own),
        index || isPile ? { line: tint, width: isPile ? 0.5 : 2 } : { fill: tint },
      );
    }
    pen.draw([pen.box(node, 4)], { line: "text", width: 2 });
    const ends = [node.lower, node.upper].map((corner) => corner.slice(0, 2).with(axis, plane));
    pen.draw([pen.line(...ends)], { line: "text", width: 1.5, dashes: [6, 6] });
    pen.labelBox(node.name, node, "text");
    for (const [index, { lower, upper, share, count }] of sides.entries()) {
      const places = [lower[1], upper[1]].map((y) => [(lower[0] + upper[0]) / 2, y]);
      pen.label(`${percent(share)} × ${whole(count)}`, places, SIDES[index]);
    }
  }
  if (pointed) {
    pen.draw([pen.box(pointed, 2)], { line: "accent", width: 2.5 });
    pen.labelBox(pointed.name, pointed, "accent");
  }
}

export class BuildView {
  #hovered = null;
  #candidateCount = 0; // of the heuristic, which follow the median in the list of splits

  constructor(editor, stepper, treeView) {
    Object.assign(this, { editor, stepper, treeView });
    this.latest = new Latest(
      (asked) => this.#load(asked),
      () => state.view === "build" && this.#show(),
    );
    const rules = { sah: "Lowest cost (SAH)", median: "Median" };
    this.showRule = choices("rule", rules, (rule) => change({ ...NEW_TREE, rule, split: 0 }));
    this.showCandidate = slider(
      "candidate",
      (place) => (place ? `${place} of ${this.#candidateCount}` : "median"),
      (place) => change({ candidate: place }),
    );
  }

  update() {
    this.showRule(state.rule);
    $("leaf").disabled = false;
    this.editor.showControls();
    if (this.latest.want({ recipe: this.editor.recipe(state.rule), split: state.split }))
      this.#show();
  }

  // The builder goes depth first, which is the order of the tree's nodes.
  async #load({ recipe, split }) {
    const scene = await this.editor.load(recipe);
    const inner = [...scene.tree.nodes.values()].filter((node) => !node.leaf);
    const position = Math.min(split, inner.length);
    const node = inner[position];
    const splits = node ? await askJson("plane/splits", { ...recipe, box: node.box }) : [];
    const made = new Set(inner.slice(0, position).flatMap((one) => one.children));
    const path = new Set(ancestry(node));
    const isDrawn = (one) =>
      scene.tree.nodes.size <= MOST_WHOLE || one.depth <= TOP_LEVELS || path.has(one.parent);
    const drawn = new Set([...scene.tree.nodes.values()].filter(isDrawn));
    if (scene.tree.root) made.add(scene.tree.root);
    return { scene, inner, position, node, splits, made, drawn, rule: recipe.structure };
  }

  #show() {
    const { scene, inner, position, node, splits, made, drawn, rule } = this.latest.answer;
    const go = (split) => change({ split, candidate: -1 });
    const leaves = counted(scene.tree.nodes.size - inner.length, "leaf", "leaves");
    this.stepper.show({
      position,
      end: inner.length,
      counter: node
        ? `Split ${whole(position + 1)} of ${whole(inner.length)}`
        : counted(inner.length, "split"),
      outcome: node ? "entered" : "end",
      label: node ? "Split" : "Done",
      sentence: node
        ? describeSplit(node, splits, rule)
        : `The tree is built: none of its ${leaves} has more than ${counted(state.leaf, "circle")}.`,
      go,
    });
    const pointed = scene.tree.nodes.get(this.#hovered?.key);
    const onHover = (one) => {
      if (one === this.#hovered) return;
      this.#hovered = one;
      change();
    };
    const onSelect = (one) => one && go(Math.max(0, inner.indexOf(one.leaf ? one.parent : one)));
    const stateOf = (one) =>
      made.has(one)
        ? "visited"
        : one.parent === node
          ? `side-${node.children.indexOf(one)}`
          : "unreached";
    this.treeView.show({
      root: scene.tree.root,
      drawn,
      current: node,
      hovered: pointed,
      stateOf,
      primitiveState: () => "unreached",
      labelOf: (one, kind) =>
        `Box ${one.name}, ${kind === "unreached" ? "still to come" : "built"}`,
      onHover,
      onSelect,
    });
    $("tree-title").textContent = "The BVH, as it grows";
    $("tree-note").textContent = pointed
      ? `Box ${pointed.name} holds ${counted(pointed.held.size, "circle")}.`
      : "Choose a node to go to its split.";
    $("tree-jump").hidden = $("tree-empty").hidden = true;

    const taken = rule === "sah" ? splits.find((split) => split.cheapest) : splits[0];
    const shown = splits[state.candidate] ?? taken;
    this.#showCosts(node, splits, shown);
    const picture = { node, shown, made, pointed };
    this.editor.show(scene, {
      paint: (pen) => paint(pen, scene, picture),
      onHover,
      onSelect: () => {},
    });
  }

  #showCosts(node, splits, shown) {
    $("panels").classList.toggle("finished", !node);
    if (!node) return;
    const onPoint = (candidate) => candidate === state.candidate || change({ candidate });
    for (const [axis, id] of ["costs-x", "costs-y"].entries()) {
      drawCostChart($(id), axis, node, splits, shown, onPoint);
      $(id).onpointerleave = (event) => event.pointerType === "mouse" && change({ candidate: -1 });
    }
    this.#candidateCount = $("candidate").max = splits.length - 1;
    this.showCandidate(splits.indexOf(shown));
    const rows = { SAH: splits.find((split) => split.cheapest), Median: splits[0] };
    if (!Object.values(rows).includes(shown)) rows.Drawn = shown;
    $("split-sums").replaceChildren(
      ...Object.entries(rows).flatMap(([name, split]) => [
        element("dt", {}, name),
        element("dd", {}, sumOf(split)),
      ]),
    );
  }
}
