// The One ray view: a pixel's tree of rays, and the traversal that any of them made.
import { Latest, askJson } from "../common/server.js";
import { change, state } from "../common/state.js";
import {
  $,
  OUTLINES,
  capital,
  clamp,
  counted,
  element,
  figure,
  onKeys,
  whole,
} from "../common/widgets.js";
import { Traversal } from "../steps/traversal.js";
import { Tree, ancestry } from "../steps/tree.js";
import { Camera, add, length, scale, subtract } from "./camera.js";
import { objectName } from "./object_costs.js";
import { Overlay, cornersOf } from "./overlay.js";

const MOST_BOXES = 1500; // of one kind, over the picture
const NEW_RAY = { rayStep: "end", rayBox: "" };

const materialName = ({ name, id }) => name || `material ${id}`;
const mediumOf = (ray) => (ray.medium ? materialName(ray.medium) : "air");
const percent = (share) => `${figure(100 * share)}%`;
const channels = (color) => color.map((level) => level.toFixed(3)).join("  ");
const hasFresnel = (ray) => ray.kind === "reflected" || ray.kind === "refracted";

function outcomeOf(ray) {
  const surface = ray.object && (ray.object.name || materialName(ray.material));
  if (ray.kind === "shadow") {
    const through = Math.max(...ray.throughput);
    return surface
      ? `blocked by ${surface}`
      : `to ${ray.light}${through < 1 ? `, ${percent(through)} lit` : ""}`;
  }
  return `in ${mediumOf(ray)}, ${surface ? `to ${surface}` : "to the sky"}`;
}

function factsOf(ray) {
  const isShadow = ray.kind === "shadow";
  return [
    ["Medium", `${mediumOf(ray)}, of index ${figure(ray.ior)}`],
    hasFresnel(ray) && ["Fresnel weight", `${percent(ray.fresnel)} is ${ray.kind}`],
    ray.object && [
      isShadow ? "Blocked by" : "Hits",
      `${objectName(ray.object.name, ray.object.id)}, of ${materialName(ray.material)}`,
    ],
    isShadow && ["Light let through", channels(ray.throughput)],
    ["Weight in the pixel", channels(ray.weight)],
    ["Adds to the pixel", channels(ray.radiance)],
  ].filter(Boolean);
}

// The server lists rays level by level, and a tree reads better with each one's children under it,
// those of the greatest weight first.
function inTreeOrder(rays) {
  const children = rays.map(() => []);
  const weighed = rays.toSorted((a, b) => Math.max(...b.weight) - Math.max(...a.weight));
  for (const ray of weighed) children[ray.parent]?.push(ray);
  const visit = (ray, level) => [
    Object.assign(ray, { level }),
    ...children[rays.indexOf(ray)].flatMap((child) => visit(child, level + 1)),
  ];
  return visit(rays[0], 0);
}

async function loadTraversal(asked) {
  const answer = await askJson("steps", asked);
  const tree = Tree.fromSteps(answer.steps);
  const primitive = ({ object, triangle }) =>
    `${triangle < 0 ? "" : `triangle ${whole(triangle)} of `}${objectName(answer.names[object], object)}`;
  return new Traversal(answer, tree, asked, { noun: "primitive", primitive });
}

function drawRays(overlay, rays, chosen) {
  for (const ray of [...rays.filter((other) => other !== chosen), chosen]) {
    const isShadow = ray.kind === "shadow";
    const weight = (0.3 + 0.7 * Math.max(...ray.weight) ** 0.5) * (isShadow ? 0.65 : 1);
    const alpha = ray === chosen ? 1 : Math.min(1, weight) * 0.7;
    const width = ray === chosen ? 3 : 0.8 + 1.2 * alpha;
    const line = `${ray.kind}-ray`;
    overlay.line(ray.start, ray.end, { line: "ground", width: width + 2, alpha: 0.4 * alpha });
    overlay.line(ray.start, ray.end, { line, width, alpha, dashes: isShadow ? [2, 6] : [] });
    if (ray.object) overlay.line(ray.end, ray.end, { line, width: width + 4, alpha });
  }
}

// Returns the boxes that it drew. Missed ones are many, so only the current box's siblings are.
function drawTraversal(overlay, run, now) {
  const placed = (things) =>
    things
      .filter((thing) => thing?.lower)
      .slice(-MOST_BOXES)
      .map((thing) =>
        Object.assign(thing, { corners: thing.corners ?? cornersOf(thing, run.matrices) }),
      );
  const { step, pointed } = now;
  const own = (kind) =>
    placed(
      [...now.ownStates.keys()].filter(
        (node) =>
          now.stateOf(node) === kind && (kind !== "missed" || node.parent === step?.node?.parent),
      ),
    );
  const groups = ["missed", "visited", "pruned", "waiting"].map((kind) => [kind, own(kind)]);
  overlay.fill(own("pruned"), "hatch", 0.22);
  for (const [kind, boxes] of groups)
    overlay.boxes(boxes, { ...OUTLINES[kind], alpha: kind === "visited" ? 0.3 : 0.9 });
  // The way down to the current box, or in the end to the hit, stands out from the other visits.
  const path = ancestry((step ?? now.best)?.place).filter(
    (node) => now.stateOf(node) === "visited",
  );
  overlay.boxes(placed(path), { ...OUTLINES.visited, alpha: 0.8 });
  overlay.fill(placed(now.tested), "visited", 0.12);
  overlay.boxes(placed([now.best]), { line: "best", width: 1.5 });
  overlay.boxes(placed([step?.node ?? step]), { line: "text", width: 2.5 });
  overlay.fill(placed([pointed]), "accent", 0.2);
  overlay.boxes(placed([pointed]), { line: "accent", width: 2.5 });
  return groups.flatMap(([, boxes]) => boxes);
}

export class OneRayView {
  #rays = [];

  constructor(picture, inspector) {
    Object.assign(this, { picture, inspector });
    this.pixels = new Latest(
      (asked) => askJson("rays", asked),
      () => this.#listRays(),
    );
    this.traversals = new Latest(loadTraversal, () => change());
    $("column").onchange = $("row").onchange = () => {
      const [width, height] = state.pixel.slice(10);
      const column = clamp($("column").valueAsNumber | 0, 0, width - 1);
      const row = clamp($("row").valueAsNumber | 0, 0, height - 1);
      change({ ...NEW_RAY, ray: 0, pixel: [...state.pixel.slice(0, 12), column, row] });
    };
    $("side").onclick = () => this.#toggleSideView();
    $("tree-zoom").onclick = () => this.#zoomToBox();
    const goTo = (place) => this.#choose(clamp(place, 0, this.#rays.length - 1));
    onKeys($("rays"), {
      ArrowDown: () => goTo(state.ray + 1),
      ArrowUp: () => goTo(state.ray - 1),
      Home: () => goTo(0),
      End: () => goTo(Infinity),
    });
  }

  update() {
    const { picture } = this;
    picture.pointer = { click: (x, y) => this.#pick(x, y) };
    if (!picture.update()) return;
    if (!state.pixel.length) return change({ pixel: this.#pixelAt(0.5, 0.5) });
    const [eye, at, up] = [0, 3, 6].map((first) => state.pixel.slice(first, first + 3).join());
    const [fov, width, height, column, row] = state.pixel.slice(9);
    for (const [id, value, max] of [
      ["column", column, width - 1],
      ["row", row, height - 1],
    ])
      if (document.activeElement !== $(id)) Object.assign($(id), { max, value });
    $("side").textContent = state.side ? "Front view" : "Side view";
    $("overlay").hidden = false;
    const overlay = new Overlay($("overlay"), picture.camera);
    overlay.dim(0.4);
    if (!this.pixels.want({ eye, at, up, fov, width, height, column, row, ...picture.built }))
      return;

    const chosen = this.#rays[state.ray] ?? this.#rays[0];
    this.#showRay(chosen);
    const { nearFirst, prune } = state;
    if (this.traversals.want({ ...picture.built, ray: chosen.traced, nearFirst, prune })) {
      const run = this.traversals.answer;
      const now = this.inspector.show(run, { step: "rayStep", box: "rayBox" }, 3);
      const drawn = drawTraversal(overlay, run, now);
      picture.pointer.hover = (place) => this.inspector.hover(place && overlay.boxAt(drawn, place));
      $("tree-zoom").hidden = !run.tree.nodes.get(state.rayBox)?.lower;
    }
    drawRays(overlay, this.#rays, chosen);
    if (!chosen.escapes) overlay.ring(chosen.end, 9, "best");
  }

  #pixelAt(x, y) {
    const { camera, size } = this.picture;
    const { column, row } = this.picture.pixelAt(x, y);
    return [...camera.numbers, size.width, size.height, column, row];
  }

  #pick(x, y) {
    change({ ...NEW_RAY, pixel: this.#pixelAt(x, y), ray: 0, side: 0 });
  }

  #listRays() {
    const { rays, count } = this.pixels.answer;
    this.#rays = inTreeOrder(rays);
    $("rays").replaceChildren(...this.#rays.map((ray, place) => this.#listItem(ray, place)));
    const rest = count > rays.length ? `, of which the first ${whole(rays.length)} are listed` : "";
    $("rays-note").textContent =
      `${counted(count, "ray")}${rest}, drawn in these colours, with shadow rays dotted. Boxes are drawn as in the key. Click the picture to choose another pixel, and drag it to see the rays from elsewhere.`;
    change();
  }

  #listItem(ray, place) {
    ray.item = element(
      "li",
      { role: "treeitem", ariaLevel: ray.level + 1, onclick: () => this.#choose(place) },
      element("span", {}, capital(ray.kind)),
      element("span", { className: "target" }, outcomeOf(ray)),
      element("span", { className: "fresnel" }, hasFresnel(ray) ? percent(ray.fresnel) : ""),
    );
    ray.item.style.setProperty("--level", ray.level);
    ray.item.style.setProperty("--color", `var(--${ray.kind}-ray)`);
    return ray.item;
  }

  #choose(place) {
    change({ ...NEW_RAY, ray: place });
    this.#rays[place].item.focus();
  }

  #showRay(chosen) {
    for (const ray of this.#rays)
      Object.assign(ray.item, { ariaSelected: ray === chosen, tabIndex: ray === chosen ? 0 : -1 });
    $("ray-facts").replaceChildren(
      ...factsOf(chosen).flatMap(([name, fact]) => [
        element("dt", {}, name),
        element("dd", {}, fact),
      ]),
    );
  }

  // A camera's ray is a mere point from that camera.
  #toggleSideView() {
    const [first] = this.#rays;
    if (!first) return;
    const toSide = (camera) => {
      if (!first.escapes) {
        const way = subtract(first.start, first.end);
        const share = Math.min(0.5, (0.15 * camera.distance * camera.halfHeight) / length(way));
        camera.lookAt(add(first.end, way, share));
      }
      camera.orbit(0.75, 0.22);
      if (camera.fov < 45) camera.widen(1.25);
    };
    const toFront = () => Camera.fromNumbers(state.pixel);
    this.picture.move(state.side ? toFront : toSide, { side: 1 - state.side });
  }

  #zoomToBox() {
    const run = this.traversals.answer;
    const corners = cornersOf(run.tree.nodes.get(state.rayBox), run.matrices);
    const size = length(subtract(corners[7], corners[0]));
    const zoom = (camera) => {
      camera.lookAt(scale(add(corners[0], corners[7]), 0.5));
      camera.zoom((1.2 * size) / camera.halfHeight / camera.distance);
    };
    this.picture.move(zoom, { side: 1 });
  }
}
