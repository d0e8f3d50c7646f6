// All that is shown of one ray's traversal besides the scene: the sentence, the tree, the stack, the
// slab test, the counters and the switches. The plane of circles and the model share it.
import { change, state } from "../common/state.js";
import { $, capital, counted, element, svg, whole } from "../common/widgets.js";
import { drawSlabs, drawStack } from "./intervals.js";
import { OUTCOME_LABELS, describeNode, describeStep } from "./sentences.js";
import { glyph } from "./tree_view.js";

const MOST_WHOLE = 130; // nodes of a tree that is drawn with the parts that the ray never meets
const MOST_DRAWN = 600;

const STATE_LABELS = {
  unreached: "not reached",
  waiting: "waiting",
  visited: "visited",
  missed: "missed",
  pruned: "pruned",
  best: "best hit",
};

export const totalOf = (cost) => cost.boxes + cost.primitives;

// A bar whose two parts are the tests of boxes and of primitives.
export function costBar(cost, most) {
  const parts = ["boxes", "primitives"].map((name) => {
    const part = element("span", { className: name });
    part.style.width = `${(100 * cost[name]) / Math.max(1, most)}%`;
    return part;
  });
  return element("div", { className: "cost-bar" }, ...parts);
}

function chooseDrawn({ tree, stepsOf, setting }) {
  if (tree.nodes.size <= MOST_WHOLE && setting.structure !== "grid")
    return new Set(tree.nodes.values());
  return new Set([tree.root, ...stepsOf.keys()].slice(0, MOST_DRAWN));
}

function showKey() {
  const swatch = (kind, isRound) =>
    svg(
      "svg",
      { viewBox: "-10 -10 20 20", width: 20, height: 20, "aria-hidden": true },
      svg("g", { class: `${isRound ? "primitive" : "node"} ${kind}` }, ...glyph(15, "", isRound)),
    );
  const meanings = {
    waiting: "crossed, not yet entered",
    missed: "off the ray",
    pruned: "beyond the best hit",
  };
  $("key").append(
    ...Object.entries(STATE_LABELS).map(([kind, label]) =>
      element(
        "li",
        {},
        swatch(kind, kind === "best"),
        element("b", {}, label),
        element("span", {}, meanings[kind] ?? ""),
      ),
    ),
  );
}

export class Inspector {
  hovered = null;
  #jump = null;

  constructor(stepper, treeView) {
    Object.assign(this, { stepper, treeView });
    showKey();
    for (const name of ["nearFirst", "prune"]) {
      $(name).onchange = () =>
        change({ [name]: Number($(name).checked), step: "end", rayStep: "end" });
    }
    $("tree-jump").onclick = () => this.#jump();
  }

  hover(node) {
    if (node === this.hovered) return;
    this.hovered = node;
    change();
  }

  // `fields` names the step and the chosen box in the page's state. `primitiveStates` gives the
  // state of each primitive that the tree has. Returns how things stand, for the scene to draw.
  show(run, fields, axes, primitiveStates = () => []) {
    const now = run.at(run.positionOf(state[fields.step]));
    const go = (position) => change({ [fields.step]: position === run.end ? "end" : position });
    const selected = run.tree.nodes.get(state[fields.box]);
    const hovered = run.tree.nodes.get(this.hovered?.key);
    now.pointed = hovered ?? selected;
    now.primitiveStates = primitiveStates(now);

    const [outcome, sentence] = describeStep(run, now);
    const steps = `${now.position ? "All " : ""}${counted(run.steps.length, "step")}`;
    this.stepper.show({
      position: now.position,
      end: run.end,
      counter: now.step ? `Step ${whole(now.position)} of ${whole(run.steps.length)}` : steps,
      outcome,
      label: OUTCOME_LABELS[outcome],
      sentence,
      go,
    });
    this.treeView.show({
      root: run.tree.root,
      drawn: (run.drawn ??= chooseDrawn(run)),
      current: now.step?.place,
      selected,
      hovered,
      // A model's tree has no room for primitives, so the leaf stands for its hit.
      stateOf: (node) => (node === now.best?.place && !node.held ? "best" : now.stateOf(node)),
      primitiveState: (primitive) => now.primitiveStates[primitive],
      labelOf: (node, kind) => `${capital(run.boxNoun)} ${node.name}, ${STATE_LABELS[kind]}`,
      onHover: (node) => this.hover(node),
      onSelect: (node) => change({ [fields.box]: node?.key ?? "" }),
    });
    this.#showTreeNote(run, now, selected, go);
    drawStack(run, now);
    now.slabStep = run.stepsOf.get(now.pointed ?? now.step?.place)?.[0];
    drawSlabs(run, now.slabStep, axes);
    this.#showCounters(run, now);
    this.#showSwitches(run);
    return now;
  }

  #showTreeNote(run, now, selected, go) {
    const { pointed } = now;
    const { structure } = run.setting;
    $("tree-title").textContent =
      { kd: "The kd-tree", grid: "The grid's cells", brute: "No tree" }[structure] ??
      "Bounding volume hierarchy (BVH)";
    const isPartial = run.drawn.size < run.tree.nodes.size || !run.tree.root?.held;
    const which = run.drawn.size < run.stepsOf.size ? `first ${run.drawn.size} ` : "";
    $("tree-note").textContent = pointed
      ? describeNode(run, pointed, now)
      : !run.tree.root
        ? ""
        : `${isPartial ? `Only the ${which}nodes that this ray tests are drawn. ` : ""}Point at a node or choose one, to find it in the scene.`;
    $("tree-empty").hidden = Boolean(run.tree.root);
    $("tree-empty").textContent =
      structure === "brute"
        ? `Brute force has no tree. It tests every ${run.noun}, one after another.`
        : "There is nothing to build a tree of.";
    const last = run.stepsOf.get(selected)?.at(-1);
    $("tree-jump").hidden = !last || pointed !== selected || last === now.step;
    $("tree-jump").textContent = `Go to step ${last?.position}`;
    this.#jump = () => {
      go(last.position);
      $("tree").focus(); // since the button is now hidden
    };
  }

  #showCounters(run, now) {
    const own = { boxes: now.boxes, primitives: now.tested.length };
    const brute = { boxes: 0, primitives: run.primitives };
    const { nearFirst, prune } = run.setting;
    const most = Math.max(run.primitives, totalOf(run.switchCosts[nearFirst][prune]));
    const boxes = run.boxNoun === "box" ? ["box", "boxes"] : ["cell"];
    const row = (label, cost, detail) =>
      element(
        "div",
        {},
        element("dt", {}, label),
        element("dd", { className: "total" }, whole(totalOf(cost))),
        element("dd", {}, costBar(cost, most), detail),
      );
    $("counters").replaceChildren(
      row(
        "Tests so far",
        own,
        `${counted(own.boxes, ...boxes)} + ${counted(own.primitives, run.noun)}`,
      ),
      row(
        "Brute force",
        brute,
        run.noun === "circle" ? "every circle" : "every triangle or other shape",
      ),
    );
  }

  #showSwitches(run) {
    const { structure } = run.setting;
    $("nearFirst").checked = state.nearFirst;
    $("prune").checked = state.prune;
    $("nearFirst").disabled = run.boxNoun === "cell" || structure === "brute";
    $("prune").disabled = structure === "brute";
    const isWorse = totalOf(run.switchCosts[1][0]) > run.primitives;
    $("switches-note").textContent = $("nearFirst").disabled
      ? ""
      : `In fixed order, the child on the tree's left always goes first.${isWorse ? " Box tests count too, so here a tree without pruning loses to brute force." : ""}`;
    for (const cell of $("switch-costs").querySelectorAll("tbody td")) {
      const [nearFirst, prune] = cell.dataset.switches.split(",").map(Number);
      cell.textContent = whole(totalOf(run.switchCosts[nearFirst][prune]));
      cell.ariaCurrent = nearFirst === state.nearFirst && prune === state.prune;
    }
  }
}
