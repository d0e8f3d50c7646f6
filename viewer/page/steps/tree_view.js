// Draws a tree from the root down, and reports the node that the user points at or chooses.
import { $, clamp, onKeys, svg } from "../common/widgets.js";
import { ancestry } from "./tree.js";

const MARGIN = 14;
const MOST_LISTED = 3; // primitives that are drawn one by one under a leaf
const SMALLEST_NAMED = 15; // pixels

// Packs subtrees as closely as their outlines allow, with each parent over the middle of its
// children (Reingold and Tilford 1981). Returns the subtree's left and right outline, by level.
function pack(item) {
  const [left, right] = [[], []];
  for (const child of item.children) {
    const outline = pack(child);
    const overlaps = right.slice(0, outline.left.length).map((x, level) => x - outline.left[level]);
    child.offset = overlaps.length ? Math.max(...overlaps) + 1 : 0;
    outline.left.forEach((x, level) => (left[level] ??= x + child.offset));
    outline.right.forEach((x, level) => (right[level] = x + child.offset));
  }
  const middle = (item.children.at(-1)?.offset ?? 0) / 2;
  for (const child of item.children) child.offset -= middle;
  // What is drawn under a leaf takes the room of one more level.
  const centred = (outline) => [0, ...(item.hangs ? [0] : outline.map((x) => x - middle))];
  return { left: centred(left), right: centred(right) };
}

// A square or a circle with a name, and the marks that the stylesheet shows for some states.
export function glyph(size, name, isRound = false) {
  const half = size / 2;
  const corner = name ? half * 0.85 : 0;
  const arm = name ? 3 : half * 0.6;
  return [
    svg("rect", { x: -half, y: -half, width: size, height: size, rx: isRound ? half : size / 6 }),
    svg(
      "text",
      { "font-size": size * (name.length > 2 ? 0.42 : name.length > 1 ? 0.54 : 0.6) },
      name,
    ),
    svg("path", {
      class: "cross",
      d: `M${corner - arm} ${-corner - arm}l${2 * arm} ${2 * arm}m0 ${-2 * arm}l${-2 * arm} ${2 * arm}`,
    }),
  ];
}

export class TreeView {
  #items = new Map(); // by node
  #layout = {};
  #shown = null;

  constructor() {
    const move = (choose) => () => {
      const { root, selected, current, onSelect } = this.#shown;
      const from = this.#items.get(selected ?? current);
      if (root) onSelect((from && (choose(from) ?? from).node) ?? root);
    };
    const along = (step) => (from) => {
      const row = [...this.#items.values()].filter((item) => item.level === from.level);
      return row[row.indexOf(from) + step];
    };
    onKeys($("tree"), {
      ArrowUp: move((from) => this.#items.get(from.node.parent)),
      ArrowDown: move((from) => from.children[0]),
      ArrowLeft: move(along(-1)),
      ArrowRight: move(along(1)),
      Escape: () => this.#shown.onSelect(null),
    });
    $("tree").onpointerleave = () => this.#shown?.onHover(null);
  }

  // `drawn` is the set of nodes to draw, which has the parent of each. `stateOf` and
  // `primitiveState` give classes, and `labelOf` what a screen reader says.
  show(shown) {
    this.#shown = shown;
    const { root, drawn, current, selected, hovered, stateOf, primitiveState, labelOf } = shown;
    const size = [$("tree").offsetWidth, $("tree").offsetHeight].join();
    if (this.#layout.drawn !== drawn || this.#layout.size !== size) {
      this.#layout = { drawn, size };
      this.#draw(root, drawn);
    }
    const path = new Set(ancestry(current));
    for (const [node, item] of this.#items) {
      const state = stateOf(node);
      const marks = [node === current && "current", node === (hovered ?? selected) && "pointed"];
      item.group.setAttribute("class", ["node", state, ...marks.filter(Boolean)].join(" "));
      item.group.setAttribute("aria-label", labelOf(node, state));
      item.group.setAttribute("aria-selected", node === selected);
      item.edge?.setAttribute("class", `edge ${state}${path.has(node) ? " path" : ""}`);
      for (const [primitive, mark] of item.marks)
        mark.setAttribute("class", `primitive ${primitiveState(primitive)}`);
    }
    const focus = this.#items.get(selected ?? current);
    $("tree").setAttribute("aria-activedescendant", focus?.group.id ?? "");
    if (focus && focus !== this.#layout.focus) {
      this.#layout.focus = focus;
      const { clientWidth, clientHeight } = $("tree");
      $("tree").scrollTo(focus.x - clientWidth / 2, focus.y - clientHeight / 2);
    }
  }

  #arrange(node, drawn, level) {
    const item = { node, level, marks: [] };
    this.#items.set(node, item);
    item.children = node.children
      .filter((child) => drawn.has(child))
      .map((child) => this.#arrange(child, drawn, level + 1));
    item.hangs = !item.children.length && node.held?.size > 0;
    return item;
  }

  #draw(root, drawn) {
    this.#items.clear();
    if (!root) return $("tree").replaceChildren();
    const top = this.#arrange(root, drawn, 0);
    const { left, right } = pack(top);
    const [first, last] = [Math.min(...left), Math.max(...right)];
    const items = [...this.#items.values()];
    const levels = Math.max(1, ...items.map((item) => item.level));
    const room = [$("tree").offsetWidth - 2 * MARGIN, $("tree").offsetHeight - 2 * MARGIN];
    const pitch = clamp(room[0] / (last - first + 1), 7, 44);
    const listed = Math.max(0, ...items.map((item) => (item.hangs ? item.node.held.size : 0)));
    const hanging = listed > MOST_LISTED ? 2 : listed;
    const size = clamp(Math.min(pitch * 0.82, room[1] / (1.3 * levels + 1 + hanging)), 6, 26);
    const rise = clamp((room[1] - size * (1 + hanging)) / levels, size * 1.3, 64);
    const width = Math.max(room[0], pitch * (last - first + 1)) + 2 * MARGIN;
    const height = rise * levels + size * (1 + hanging) + 2 * MARGIN;

    const edges = svg("g", { "aria-hidden": true });
    const place = (item, x, parent) => {
      Object.assign(item, { x, y: MARGIN + size / 2 + item.level * rise });
      if (parent) {
        const [from, to] = [parent.y + size / 2, item.y - size / 2];
        item.edge = edges.appendChild(svg("path", { d: `M${parent.x} ${from}L${x} ${to}` }));
      }
      for (const child of item.children) place(child, x + child.offset * pitch, item);
    };
    place(top, width / 2 - (pitch * (first + last)) / 2);
    const groups = items.map((item, index) => this.#drawNode(item, index, size));
    const frame = { width: Math.floor(width), height: Math.floor(height), role: "none" };
    $("tree").replaceChildren(svg("svg", frame, edges, ...groups));
  }

  #drawNode(item, index, size) {
    const { node } = item;
    const isNamed = size >= SMALLEST_NAMED;
    const reach = size / 2 + 3.5;
    item.group = svg(
      "g",
      { id: `node-${index}`, role: "treeitem", "aria-level": item.level + 1 },
      svg("rect", {
        class: "ring",
        x: -reach,
        y: -reach,
        width: 2 * reach,
        height: 2 * reach,
        rx: 6,
      }),
      ...glyph(size, isNamed ? node.name : ""),
      svg(
        "text",
        { class: "tag", y: item.level ? -reach - 7 : reach + 8 },
        isNamed ? "" : node.name,
      ),
    );
    const whole = svg(
      "g",
      { transform: `translate(${item.x} ${item.y})`, role: "none" },
      item.group,
    );
    if (item.hangs && node.leaf && node.held.size <= MOST_LISTED) {
      item.marks = node.primitives.map((primitive, place) => [
        primitive,
        svg(
          "g",
          { transform: `translate(0 ${size * (1.1 + 0.92 * place)})`, "aria-hidden": true },
          ...glyph(size * 0.82, isNamed && primitive < 999 ? `${primitive + 1}` : "", true),
        ),
      ]);
      whole.append(...item.marks.map(([, mark]) => mark));
    } else if (item.hangs) {
      const d = `M0 ${size * 0.6}l${size / 2} ${size * 0.8}h${-size}z`;
      const count = { y: size * 1.85, "font-size": size * 0.45 };
      whole.append(
        svg(
          "g",
          { class: "subtree", "aria-hidden": true },
          svg("path", { d }),
          svg("text", count, isNamed ? `${node.held.size}` : ""),
        ),
      );
    }
    whole.onpointerenter = () => this.#shown.onHover(node);
    whole.onpointerleave = () => this.#shown.onHover(null);
    whole.onclick = () => this.#shown.onSelect(node === this.#shown.selected ? null : node);
    return whole;
  }
}
