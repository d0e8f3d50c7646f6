// The plane's circles and its ray, as the pointer, the keys and the sliders change them.
import { askJson } from "../common/server.js";
import { START, change, state } from "../common/state.js";
import {
  $,
  allow,
  choices,
  clamp,
  notify,
  onKeys,
  onPress,
  slider,
  whole,
} from "../common/widgets.js";
import { Tree } from "../steps/tree.js";
import { PLANE, drawPlane, placeOf } from "./pen.js";

const COUNTS = [
  1, 2, 4, 8, 12, 16, 24, 32, 50, 75, 100, 150, 200, 300, 500, 750, 1000, 1500, 2000, 3000, 5000,
];
const MOST_EDITS = 200;
const CLICK_SLACK = 4; // pixels
export const HANDLE_DISTANCE = 14; // from the ray's origin to the arrow that turns it

const PRESETS = {
  even: {
    label: "Even",
    note: "Evenly spread circles suit every structure. Add more, and see whose count grows.",
    start: { count: START.count, x: START.x, y: START.y, angle: START.angle },
  },
  stadium: {
    label: "Teapot in a stadium",
    note: "Nearly all the circles make up a tiny teapot. It fits in a cell or two, so the grid must test them all, while a tree splits where the detail is.",
    start: { count: 500, x: 20, y: 38, angle: 12.1 },
    lens: { x: 81, y: 51, radius: 1.3 },
  },
  overlap: {
    label: "Overlap",
    note: "The boxes all overlap, so a ray that enters one enters them all, and a BVH does no better than brute force.",
    start: { count: 100, x: 16, y: 48, angle: 40 },
  },
};

// What another ray, another tree and another set of circles each make void.
const NEW_RAY = { step: "end" };
export const NEW_TREE = { ...NEW_RAY, box: "", candidate: -1 };
const NEW_CIRCLES = { ...NEW_TREE, edits: [], circle: -1, split: 0 };

const rounded = (value, places) => Number(value.toFixed(places));

export class Editor {
  scene = null; // the circles and the tree that are on the screen
  #cache = {};
  #view = null;

  constructor() {
    this.#addSceneControls();
    this.#addCircleControls();
    this.#addPointer($("plane"));
    this.#addKeys($("plane"));
  }

  // What the server needs to build the plane in a structure.
  recipe(structure) {
    const { preset, count, seed, edits, leaf } = state;
    return { preset, count, seed, edits: edits.join(), leaf, structure };
  }

  async load(recipe) {
    const key = JSON.stringify(recipe);
    if (this.#cache.key !== key) {
      const { circles, tree } = await askJson("plane", recipe);
      this.#cache = { key, circles, tree: Tree.fromVisit(tree), preset: recipe.preset };
    }
    return this.#cache;
  }

  // `view` has `paint`, `onHover` and `onSelect`, and `hasRay` if there is one to move.
  show(scene, view) {
    [this.scene, this.#view] = [scene, view];
    const chosen = this.#chosen;
    drawPlane($("plane"), PRESETS[scene.preset].lens, (pen) => {
      view.paint(pen);
      if (chosen) pen.draw([pen.circle(chosen, 4)], { line: "text", width: 1.5, dashes: [3, 4] });
    });
    this.showControls();
  }

  showControls() {
    for (const [name, show] of Object.entries(this.controls)) show(state[name]);
    $("preset-note").textContent = PRESETS[state.preset].note;
    const chosen = this.#chosen;
    $("circle").max = this.scene?.circles.length ?? 1;
    if (document.activeElement !== $("circle")) $("circle").value = chosen ? state.circle + 1 : "";
    $("circle-sliders").hidden = !chosen;
    allow($("remove"), chosen);
    if (chosen) this.circleSliders.forEach((show, part) => show(chosen[part]));
  }

  get #edits() {
    const edits = new Map();
    for (let at = 0; at < state.edits.length; at += 4)
      edits.set(state.edits[at], state.edits.slice(at + 1, at + 4));
    return edits;
  }

  // The state is ahead of the scene while the server is at work.
  get #chosen() {
    const circle = this.#edits.get(state.circle) ?? this.scene?.circles[state.circle];
    return circle?.[2] > 0 ? circle : null;
  }

  // A radius of zero removes the circle.
  #edit(index, [x, y, radius]) {
    const edits = this.#edits;
    const place = [clamp(x, 0, PLANE.width), clamp(y, 0, PLANE.height), radius];
    edits.set(
      index,
      place.map((part) => rounded(part, 3)),
    );
    if (!radius && index >= state.count) edits.delete(index);
    if (edits.size > MOST_EDITS)
      return notify(
        new Error(`At most ${MOST_EDITS} circles can be changed. Shuffle to start anew.`),
      );
    change({ ...NEW_TREE, edits: [...edits].flat(2), circle: radius ? index : -1 });
  }

  #add(x, y) {
    const edits = this.#edits;
    let index = state.count;
    while (edits.has(index)) index++;
    this.#edit(index, [x, y, clamp(20 / Math.sqrt(state.count), 1, 4)]);
  }

  // Of some places on a lattice, the one that is farthest from every circle.
  #emptiestPlace() {
    const circles = [...this.scene.circles, ...this.#edits.values()].filter(Boolean);
    const places = Array.from({ length: 45 }, (_, at) => [24 + 15 * (at % 9), 14 + 18 * (at % 5)]);
    const gaps = places.map(([x, y]) =>
      Math.min(...circles.map((circle) => Math.hypot(circle[0] - x, circle[1] - y) - circle[2])),
    );
    return places[gaps.indexOf(Math.max(...gaps))];
  }

  #remove() {
    if (this.#chosen) this.#edit(state.circle, [0, 0, 0]);
  }

  #moveOrigin(x, y) {
    const place = { x: clamp(x, 0, PLANE.width), y: clamp(y, 0, PLANE.height) };
    change({ ...NEW_RAY, x: rounded(place.x, 2), y: rounded(place.y, 2) });
  }

  #turnTo(angle) {
    change({ ...NEW_RAY, angle: rounded(((angle + 540) % 360) - 180, 2) });
  }

  #addSceneControls() {
    const labels = Object.fromEntries(
      Object.entries(PRESETS).map(([name, preset]) => [name, preset.label]),
    );
    const plain = (name, describe, voids) =>
      slider(name, describe, (value) => change({ ...voids, [name]: value }));
    $("count").max = COUNTS.length - 1;
    const showCount = slider(
      "count",
      () => whole(state.count),
      (place) => change({ ...NEW_CIRCLES, count: COUNTS[place] }),
    );
    this.controls = {
      preset: choices("preset", labels, (preset) =>
        change({ ...NEW_CIRCLES, preset, ...PRESETS[preset].start }),
      ),
      count: (count) => showCount(COUNTS.findIndex((one) => one >= count)),
      leaf: plain("leaf", whole, NEW_TREE),
      angle: plain("angle", (angle) => `${angle.toFixed(1)}°`, NEW_RAY),
      x: plain("x", (x) => x.toFixed(1), NEW_RAY),
      y: plain("y", (y) => y.toFixed(1), NEW_RAY),
    };
    $("shuffle").onclick = () => change({ ...NEW_CIRCLES, seed: state.seed + 1 });
  }

  #addCircleControls() {
    $("add").onclick = () => this.scene && this.#add(...this.#emptiestPlace());
    onPress($("remove"), () => this.#remove());
    $("circle").oninput = () =>
      change({ circle: Math.max(-1, ($("circle").valueAsNumber | 0) - 1) });
    this.circleSliders = ["circle-x", "circle-y", "circle-radius"].map((id, part) =>
      slider(
        id,
        (value) => value.toFixed(1),
        (value) => this.#edit(state.circle, this.#chosen.with(part, value)),
      ),
    );
  }

  // The smallest circle under the pointer, with a little slack for those that are mere dots.
  #circleAt({ x, y, zoom }) {
    let found = -1;
    for (const [index, circle] of this.scene.circles.entries()) {
      const isUnder = circle && Math.hypot(circle[0] - x, circle[1] - y) < circle[2] + 3 / zoom;
      if (isUnder && (found < 0 || circle[2] < this.scene.circles[found][2])) found = index;
    }
    return found;
  }

  // The deepest box under the pointer. Over a circle, it is one that holds the circle.
  #nodeAt(place) {
    const circle = this.#circleAt(place);
    const isUnder = ({ lower, upper, held }) =>
      circle >= 0
        ? held.has(circle)
        : [place.x, place.y].every((part, axis) => lower[axis] <= part && part <= upper[axis]);
    const deepest = (nodes) =>
      nodes
        .filter(isUnder)
        .map((node) => deepest(node.children) ?? node)
        .reduce((a, b) => (a?.depth >= b.depth ? a : b), null);
    return this.scene.tree.root && deepest([this.scene.tree.root]);
  }

  // What a drag from this place does with each later one, and the cursor that says so.
  #dragFrom(start) {
    const isNear = (t) => {
      const angle = (state.angle * Math.PI) / 180;
      const [x, y] = [state.x + t * Math.cos(angle), state.y + t * Math.sin(angle)];
      return this.#view.hasRay && Math.hypot(start.x - x, start.y - y) * start.zoom < 15;
    };
    const aim = ({ x, y }) => this.#turnTo((Math.atan2(y - state.y, x - state.x) * 180) / Math.PI);
    if (isNear(0)) return { cursor: "move", move: ({ x, y }) => this.#moveOrigin(x, y) };
    const index = isNear(HANDLE_DISTANCE) ? -1 : this.#circleAt(start);
    // Among mere dots, a drag would otherwise never aim the ray.
    const canGrab = index === state.circle || this.scene.circles[index]?.[2] * start.zoom > 3;
    if (index < 0 || (this.#view.hasRay && !canGrab))
      return this.#view.hasRay ? { cursor: "crosshair", move: aim } : { cursor: "" };
    const [left, up, radius] = this.scene.circles[index];
    const move = ({ x, y }) => this.#edit(index, [left + x - start.x, up + y - start.y, radius]);
    return { cursor: "grab", move };
  }

  #addPointer(canvas) {
    const locate = (event) =>
      placeOf(canvas, PRESETS[state.preset].lens, event.offsetX, event.offsetY);
    let drag = null;
    canvas.onpointerdown = (event) => {
      if (!this.scene || event.button !== 0) return;
      canvas.setPointerCapture(event.pointerId);
      drag = { ...this.#dragFrom(locate(event)), from: [event.offsetX, event.offsetY] };
    };
    canvas.onpointermove = (event) => {
      if (!this.scene) return;
      if (!drag) {
        canvas.style.cursor = this.#dragFrom(locate(event)).cursor;
        return this.#view.onHover(this.#nodeAt(locate(event)));
      }
      drag.hasMoved ||=
        Math.hypot(event.offsetX - drag.from[0], event.offsetY - drag.from[1]) > CLICK_SLACK;
      if (!drag.hasMoved) return;
      this.#view.onHover(null);
      drag.move?.(locate(event));
    };
    canvas.onpointerup = (event) => {
      if (drag && !drag.hasMoved) {
        change({ circle: this.#circleAt(locate(event)) });
        this.#view.onSelect(this.#nodeAt(locate(event)));
      }
      drag = null;
    };
    canvas.onpointercancel = () => (drag = null);
    canvas.onpointerleave = () => this.#view?.onHover(null);
    canvas.ondblclick = (event) => {
      const place = locate(event);
      if (this.scene && this.#circleAt(place) < 0) this.#add(place.x, place.y);
    };
  }

  #addKeys(canvas) {
    const arrow = (across, upward) => (event) => {
      const chosen = this.#chosen;
      if (chosen) this.#edit(state.circle, [chosen[0] + across, chosen[1] + upward, chosen[2]]);
      else if (!this.#view?.hasRay) return;
      else if (event.shiftKey) this.#moveOrigin(state.x + across, state.y + upward);
      else this.#turnTo(state.angle + (upward - across) / 2);
    };
    onKeys(canvas, {
      ArrowLeft: arrow(-1, 0),
      ArrowRight: arrow(1, 0),
      ArrowUp: arrow(0, 1),
      ArrowDown: arrow(0, -1),
      Delete: () => this.#remove(),
      Backspace: () => this.#remove(),
      Escape: () => change({ circle: -1, box: "" }),
    });
  }
}
