// Says in words what each step tested, and what came of it.
import { capital, counted, distance, distances, listed, whole } from "../common/widgets.js";
import { ancestry } from "./tree.js";

export const OUTCOME_LABELS = {
  start: "Start",
  crossed: "Crossed",
  missed: "Missed",
  deferred: "Put off",
  entered: "Entered",
  pruned: "Pruned",
  hit: "Hit",
  "no-hit": "No hit",
  best: "Best hit",
  end: "Done",
};

const nameOf = (run, node) => `${run.boxNoun} ${node.name}`;

// In a kd-tree or a grid, a primitive may also lie in another cell, so nothing is said of it.
function skipped(run, node) {
  if (run.boxNoun === "cell") return "It is skipped.";
  if (!node.held) return "Its contents are never tested.";
  const { size } = node.held;
  return `Its ${size === 1 ? `${run.noun} is` : `${whole(size)} ${run.noun}s are`} never tested.`;
}

function contents(run, step) {
  const { node } = step;
  if (node.children.some((child) => child.instance !== node.instance))
    return "It holds an instance, which has a tree of its own.";
  if (!node.leaf) return "Its children are tested next.";
  if (run.steps[step.position]?.kind !== "primitive") return "It holds nothing to test.";
  const count = node.held?.size;
  const what = !count
    ? `its ${run.noun}s are`
    : count > 4
      ? `its ${whole(count)} ${run.noun}s are`
      : count > 1
        ? `${run.noun}s ${listed(node.primitives.map((index) => index + 1))} are`
        : `${run.primitive({ primitive: node.primitives[0] })} is`;
  return `It is a leaf, so ${what} tested next.`;
}

function enterFromStack(run, step) {
  const head = `Take ${nameOf(run, step.node)} off the stack and enter it`;
  if (!step.bestBefore) return `${head}: nothing has been hit yet, so it may hold the first hit.`;
  const [start, best] = distances(step.entry, step.bestBefore.entry);
  return step.entry > step.bestBefore.entry && !run.setting.prune
    ? `${head}. It starts at ${start}, beyond the best hit at ${best}, but pruning is off.`
    : `${head}: it starts at ${start}, not beyond the best hit at ${best}, so it may hold a nearer one.`;
}

function reasonToEnter(run, step) {
  const { node } = step;
  const before = run.steps[step.position - 2];
  if (!node.parent) return "the root";
  if (node.instance !== node.parent.instance && node.parent.children.length === 1)
    return "the root of the instance";
  if (run.setting.structure === "grid") return "the next along the ray";
  if (before.kind !== "defer") return "the only child worth entering";
  if (!run.setting.nearFirst && run.boxNoun === "box") return "which comes first in fixed order";
  const [own, other] = distances(step.entry, before.entry);
  const nearer = node.parent.children.length > 2 ? "nearest" : "nearer";
  return `the ${nearer} child: it starts at ${own}, and ${before.node.name} at ${other}`;
}

function enter(run, step) {
  if (step.isPopped) return enterFromStack(run, step);
  return `Enter ${nameOf(run, step.node)}, ${reasonToEnter(run, step)}. ${contents(run, step)}`;
}

function defer(run, step) {
  const first = run.steps.slice(step.position).find((one) => one.kind !== "defer") ?? step;
  const [own, other] = distances(step.entry, first.entry);
  const [name, rival] = [nameOf(run, step.node), nameOf(run, first.node)];
  const why =
    first.entry > step.entry
      ? `near-first order is off, so ${rival} goes first, although it starts at ${other} and ${step.node.name} already at ${own}`
      : first.entry === step.entry
        ? `it starts at ${own}, and so does ${rival}, which goes first`
        : `it starts at ${own}, and ${rival} is nearer, at ${other}`;
  return `Put off ${name}: ${why}. ${step.node.name} waits on the stack.`;
}

function prune(run, step) {
  const name = nameOf(run, step.node);
  const [start, best] = distances(step.entry, step.bestBefore.entry);
  const head = step.isPopped ? `Take ${name} off the stack and prune it` : `Prune ${name}`;
  return `${head}: it starts at ${start}, beyond the best hit at ${best}, so nothing in it can be nearer. ${skipped(run, step.node)}`;
}

function hit(run, step) {
  const head = `Test ${run.primitive(step)}: the ray hits it at`;
  if (!step.bestBefore || step.entry < step.bestBefore.entry)
    return `${head} distance ${distance(step.entry)}.`;
  const [own, best] = distances(step.entry, step.bestBefore.entry);
  return `${head} ${own}, which is no nearer than the best hit at ${best}.`;
}

function best(run, step) {
  const [now, before] = distances(step.entry, step.bestBefore?.entry ?? run.tmax);
  return `${capital(run.primitive(step))} is the best hit so far. The ray now ends at ${now} and not at ${before}: only something nearer can still matter.`;
}

const SENTENCES = {
  crossed(run, step) {
    const [entry, exit] = distances(step.entry, step.exit);
    return `Test ${nameOf(run, step.node)}: the ray crosses it, from distance ${entry} to ${exit}.`;
  },
  missed: (run, step) =>
    `Test ${nameOf(run, step.node)}: the ray misses it. ${skipped(run, step.node)}`,
  "no-hit": (run, step) => `Test ${run.primitive(step)}: the ray passes it by.`,
  entered: enter,
  deferred: defer,
  pruned: prune,
  hit,
  best,
};

function summary(run, now) {
  if (run.count > run.steps.length)
    return `These were the first ${whole(run.steps.length)} of ${whole(run.count)} steps.`;
  const found = now.best
    ? `The nearest hit is ${run.primitive(now.best)}, at ${distance(now.best.entry)}`
    : "The ray hits nothing";
  const tests = counted(now.boxes + now.tested.length, "test");
  return run.setting.structure === "brute"
    ? `${found}. That took ${tests}, one for each ${run.noun}.`
    : `${found}. That took ${tests}, where brute force takes ${whole(run.primitives)}.`;
}

export function describeStep(run, now) {
  if (now.step) return [now.step.outcome, SENTENCES[now.step.outcome](run, now.step)];
  return now.position
    ? ["end", summary(run, now)]
    : ["start", "Nothing has been tested yet. Press Next to take the first step."];
}

const FATES = {
  crossed: "crossed",
  missed: "missed",
  deferred: "put off",
  entered: "entered",
  pruned: "pruned",
};

// What has become of a box so far.
export function describeNode(run, node, now) {
  const holds = node.held
    ? `holds ${counted(node.held.size, run.noun)}`
    : `is on level ${node.depth}`;
  const where = node.instance >= 0 ? ", in an instance" : "";
  const head = `${capital(nameOf(run, node))} ${holds}${where}.`;
  const steps = run.stepsOf.get(node)?.filter((step) => step.position <= now.position) ?? [];
  const fates = steps.map((step) => `${FATES[step.outcome]} at step ${step.position}`);
  if (fates.length) return `${head} ${capital(listed(fates))}.`;
  const fate = now.stateOf(node);
  if (fate === "unreached") return `${head} It has not been reached.`;
  const above = ancestry(node).find((one) => now.ownStates.has(one));
  return above && above !== node
    ? `${head} It is never tested, since ${nameOf(run, above)} around it was ${fate}.`
    : head;
}
