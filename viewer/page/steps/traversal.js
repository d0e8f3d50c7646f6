// The steps that the library listed for one ray. Nothing is decided here: it only links the steps to
// the tree, and replays them to say how things stand after any one.
import { keyOf } from "./tree.js";

const OUTCOMES = { enter: "entered", defer: "deferred", prune: "pruned", hit: "best" };

const STATES = {
  crossed: "waiting",
  deferred: "waiting",
  entered: "visited",
  missed: "missed",
  pruned: "pruned",
};

export class Traversal {
  // `setting` has the structure and the switches. `primitive` names a step's primitive, and `noun`
  // is the word for any.
  constructor(answer, tree, setting, { noun, primitive }) {
    Object.assign(this, answer, { tree, setting, noun, primitive });
    this.tmax ??= Infinity;
    this.boxNoun = ["kd", "grid"].includes(setting.structure) ? "cell" : "box";
    this.stepsOf = new Map();
    this.#link();
  }

  #link() {
    let best = null;
    let leaf = null;
    for (const [index, step] of this.steps.entries()) {
      const isMet = "entry" in step;
      step.position = index + 1;
      step.bestBefore = best;
      step.outcome =
        OUTCOMES[step.kind] ??
        (step.kind === "test" ? (isMet ? "crossed" : "missed") : isMet ? "hit" : "no-hit");
      if ("box" in step) {
        step.node = this.tree.nodes.get(keyOf(step));
        const earlier = this.stepsOf.get(step.node) ?? [];
        step.isPopped = earlier.at(-1)?.kind === "defer";
        this.stepsOf.set(step.node, [...earlier, step]);
      }
      if (step.kind === "enter") leaf = step.node;
      if (step.kind === "hit") best = step;
      step.place = step.node ?? leaf;
    }
  }

  // Position 0 is before the first step, and this one after the last.
  get end() {
    return this.steps.length + 1;
  }

  // From a step as the page's state has it.
  positionOf(step) {
    if (typeof step === "number") return Math.min(step, this.end);
    return this.steps.find((one) => one.outcome === step)?.position ?? this.end;
  }

  at(position) {
    const now = { position, step: this.steps[position - 1], best: null, stack: [], boxes: 0 };
    const states = new Map();
    now.tested = [];
    for (const step of this.steps.slice(0, position)) {
      if (step.node) states.set(step.node, STATES[step.outcome]);
      if (step.node?.parent) states.set(step.node.parent, "visited");
      if (step.kind === "test") now.boxes++;
      if (step.kind === "primitive") now.tested.push(step);
      if (step.kind === "hit") now.best = step;
      if (step.kind === "defer") now.stack.push(step);
      if (step.isPopped) now.stack.pop();
    }
    now.ownStates = states;
    // What lies in a missed or a pruned box shares its fate.
    now.stateOf = (node) => {
      if (states.has(node)) return states.get(node);
      const above = node.parent && now.stateOf(node.parent);
      return above === "missed" || above === "pruned" ? above : "unreached";
    };
    return now;
  }
}
