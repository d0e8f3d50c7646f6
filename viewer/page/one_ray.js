// The One ray view: a pixel's tree of rays, and the search that any of them made.
import { add, length, subtract } from "./camera.js";
import { drawOverlay } from "./overlay.js";
import { askJson } from "./server.js";
import { Stepper } from "./stepper.js";
import { $, clamp, counted, element, figure, latestOnly, onKeys, whole } from "./widgets.js";

const KINDS = {
  camera: "Camera",
  shadow: "Shadow",
  reflected: "Reflected",
  refracted: "Refracted",
  onward: "Onward",
};

const nameOf = (thing, kind) => thing.name || `${kind} ${thing.id}`;
const mediumOf = (ray) => (ray.medium ? nameOf(ray.medium, "material") : "air");
const percent = (share) => `${figure(100 * share)}%`;
const channels = (color) => color.map((level) => level.toFixed(3)).join("  ");
const hasFresnel = (ray) => ray.kind === "reflected" || ray.kind === "refracted";

function outcomeOf(ray) {
  const surface = ray.object && (ray.object.name || nameOf(ray.material, "material"));
  if (ray.kind === "shadow") {
    const through = Math.max(...ray.throughput);
    return surface
      ? `blocked by ${surface}`
      : `to ${ray.lamp}${through < 1 ? `, ${percent(through)} lit` : ""}`;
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
      `${nameOf(ray.object, "object")}, of ${nameOf(ray.material, "material")}`,
    ],
    isShadow && ["Light let through", channels(ray.throughput)],
    ["Weight in the pixel", channels(ray.weight)],
    ["Adds to the pixel", channels(ray.radiance)],
  ].filter(Boolean);
}

// The server lists rays level by level, and a tree reads better with each one's children under it,
// the weightiest first.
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

export class OneRay {
  rays = [];
  chosen = null;
  #frontCamera = null; // while the side view is shown

  constructor(picture) {
    this.picture = picture;
    this.stepper = new Stepper($("ray-stepper"), "primitive", () => this.#draw());
    this.fetchRays = latestOnly(() => this.#fetchRays());
    this.fetchSteps = latestOnly(() => this.#fetchSteps());
    picture.addEventListener("camera", () => this.#draw());
    picture.addEventListener("structure", () => this.chosen && this.fetchSteps());
    $("column").onchange = $("row").onchange = () => {
      const { width, height } = this.view;
      this.#aim(
        this.view,
        clamp($("column").valueAsNumber | 0, 0, width - 1),
        clamp($("row").valueAsNumber | 0, 0, height - 1),
      );
    };
    $("side").onclick = () => this.#toggleSideView();
    const goTo = (place) => this.#choose(this.rays[clamp(place, 0, this.rays.length - 1)], true);
    onKeys($("tree"), {
      ArrowDown: () => goTo(this.rays.indexOf(this.chosen) + 1),
      ArrowUp: () => goTo(this.rays.indexOf(this.chosen) - 1),
      Home: () => goTo(0),
      End: () => goTo(Infinity),
    });
  }

  enter() {
    if (!this.view) this.pick(this.picture.pixelAt(0.5, 0.5));
    this.#draw();
  }

  pick({ column, row }) {
    this.#setFrontCamera(null);
    this.#aim(this.picture.view, column, row);
  }

  #aim(view, column, row) {
    this.view = { ...view, column, row };
    Object.assign($("column"), { max: view.width - 1, value: column });
    Object.assign($("row"), { max: view.height - 1, value: row });
    this.fetchRays();
  }

  async #fetchRays() {
    $("tree").ariaBusy = true;
    const { rays, count } = await askJson("rays", { ...this.view, ...this.picture.built });
    this.rays = inTreeOrder(rays);
    $("tree").replaceChildren(...this.rays.map((ray) => this.#listItem(ray)));
    const rest = count > rays.length ? `, of which the first ${whole(rays.length)} are listed` : "";
    $("tree-note").textContent =
      `${counted(count, "ray")}${rest}. Click the picture to choose another pixel, and drag it to see the rays from elsewhere.`;
    this.#choose(this.rays[0]);
    $("tree").ariaBusy = false;
  }

  #listItem(ray) {
    ray.item = element(
      "li",
      { role: "treeitem", ariaLevel: ray.level + 1, onclick: () => this.#choose(ray, true) },
      element("span", {}, KINDS[ray.kind]),
      element("span", { className: "target" }, outcomeOf(ray)),
      element("span", { className: "fresnel" }, hasFresnel(ray) ? percent(ray.fresnel) : ""),
    );
    ray.item.style.setProperty("--level", ray.level);
    ray.item.style.setProperty("--color", `var(--${ray.kind})`);
    return ray.item;
  }

  #choose(chosen, focus = false) {
    this.chosen = chosen;
    for (const ray of this.rays)
      Object.assign(ray.item, { ariaSelected: ray === chosen, tabIndex: ray === chosen ? 0 : -1 });
    if (focus) chosen.item.focus();
    $("ray-facts").replaceChildren(
      ...factsOf(chosen).flatMap(([name, fact]) => [
        element("dt", {}, name),
        element("dd", {}, fact),
      ]),
    );
    this.fetchSteps();
  }

  async #fetchSteps() {
    const built = this.picture.built;
    $("ray-cost").ariaBusy = true;
    const walk = await askJson("steps", { ...built, ray: this.chosen.traced });
    for (const cell of $("ray-cost").querySelectorAll("dd"))
      cell.textContent = whole(walk.cost[cell.dataset.cost]);
    this.stepper.load(walk, built.structure);
    $("ray-cost").ariaBusy = false;
  }

  #setFrontCamera(camera) {
    this.#frontCamera = camera;
    $("side").textContent = camera ? "Back" : "Side view";
  }

  // A camera's ray is a mere point from that camera.
  #toggleSideView() {
    const front = this.#frontCamera;
    this.#setFrontCamera(front ? null : this.picture.camera.copy());
    const [first] = this.rays;
    this.picture.move((camera) => {
      if (front) return Object.assign(camera, front);
      if (!first.escapes) {
        const way = subtract(first.start, first.end);
        camera.lookAt(
          add(
            first.end,
            way,
            Math.min(0.5, (0.15 * camera.distance * camera.halfHeight) / length(way)),
          ),
        );
      }
      camera.orbit(0.75, 0.22);
      if (camera.fov < 45) camera.widen(1.25);
    });
  }

  #draw() {
    if (this.chosen && $("overlay").clientWidth)
      drawOverlay($("overlay"), this.picture.camera, this);
  }
}
