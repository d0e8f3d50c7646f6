// The boxes of a structure as linked nodes, from what the library lists.

export const keyOf = ({ instance, box }) => `${instance}.${box}`;

// A, B, ... Z, AA, AB, as a spreadsheet names its columns.
const letters = (index) =>
  (index >= 26 ? letters(Math.floor(index / 26) - 1) : "") + String.fromCharCode(65 + (index % 26));

export class Tree {
  nodes = new Map(); // by key, each after its parent
  root = null;

  add({ instance, box, depth, leaf, lower, upper }, parent) {
    const node = { instance, depth, leaf, lower, upper, parent, children: [], primitives: [] };
    Object.assign(node, { key: keyOf({ instance, box }), box });
    this.nodes.set(node.key, node);
    parent?.children.push(node);
    this.root ??= node;
    return node;
  }

  // Level by level, so that the boxes near the root get the short names.
  #name() {
    const queue = this.root ? [this.root] : [];
    for (const [index, node] of queue.entries()) {
      node.name = letters(index);
      for (const child of node.children) queue.push(child);
    }
    return this;
  }

  // From snell_visit_tree: boxes, each followed by what it holds. A primitive is a number.
  static fromVisit(entries) {
    const tree = new Tree();
    const path = [];
    for (const entry of entries) {
      if (typeof entry === "number") path.at(-1)?.primitives.push(entry);
      else path.splice(entry.depth, Infinity, tree.add(entry, path[entry.depth - 1]));
    }
    for (const node of [...tree.nodes.values()].reverse()) {
      node.held = new Set([...node.primitives, ...node.children.flatMap((one) => [...one.held])]);
    }
    return tree.#name();
  }

  // Only the boxes that one ray meets. A root that has no box of its own gets a node all the same.
  static fromSteps(steps) {
    const tree = new Tree();
    const path = [];
    for (const step of steps.filter((one) => "box" in one)) {
      if (!tree.root && step.depth > 0) path[0] = tree.add({ instance: -1, box: 0, depth: 0 });
      const node = tree.nodes.get(keyOf(step)) ?? tree.add(step, path[step.depth - 1]);
      // A grid's root is tested but never entered, so any step makes its box the latest parent.
      path[step.depth] = node;
    }
    return tree.#name();
  }
}

export const ancestry = (node) => (node ? [node, ...ancestry(node.parent)] : []);
