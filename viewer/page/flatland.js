// The Flatland view's controls. Every count and every box comes from the server.
import { PLANE, drawPlane, placeOf } from "./plane.js";
import { askJson } from "./server.js";
import { Stepper } from "./stepper.js";
import {
  $,
  STRUCTURES,
  choices,
  clamp,
  element,
  latestOnly,
  onKeys,
  slider,
  whole,
} from "./widgets.js";

const COUNTS = [
  1, 2, 4, 8, 12, 16, 24, 32, 50, 75, 100, 150, 200, 300, 500, 750, 1000, 1500, 2000, 3000, 5000,
];

const PRESETS = {
  even: {
    label: "Even",
    note: "Evenly spread circles suit every structure. Add more, and see whose count grows.",
    start: { count: 24, x: 6, y: 44, angle: -7 },
  },
  stadium: {
    label: "Teapot in a stadium",
    note: "Nearly all the circles make up a tiny teapot. It fits in a cell or two, so the grid must test them all, while a tree splits where the detail is.",
    start: { count: 500, x: 20, y: 38, angle: 12.1 },
    lens: { x: 81, y: 51, radius: 1.3 },
  },
  overlap: {
    label: "Overlap",
    note: "The boxes all overlap, so a ray that enters one enters them all, and a hierarchy does no better than brute force.",
    start: { count: 100, x: 16, y: 48, angle: 40 },
  },
};

export class Flatland {
  asked = { preset: "even", seed: 1, leaf: 2, structure: "sah", ...PRESETS.even.start };
  scene = null;

  constructor() {
    this.stepper = new Stepper($("flat-stepper"), "circle", () => this.#draw());
    this.fetch = latestOnly(() => this.#fetch());
    this.#addControls();
    this.#addGestures($("plane"));
    this.#showControls();
    new ResizeObserver(() => this.#draw()).observe($("plane"));
  }

  enter() {
    if (!this.scene) this.#change({});
  }

  #change(changes) {
    Object.assign(this.asked, changes);
    this.#showControls();
    $("flat-costs").ariaBusy = true;
    this.fetch();
  }

  #showControls() {
    for (const [name, show] of Object.entries(this.controls)) show(this.asked[name]);
    $("preset-note").textContent = PRESETS[this.asked.preset].note;
    $("leaf").disabled = ["grid", "brute"].includes(this.asked.structure);
  }

  #addControls() {
    const labels = Object.fromEntries(
      Object.entries(PRESETS).map(([name, preset]) => [name, preset.label]),
    );
    const plain = (name, describe) =>
      slider(name, describe, (value) => this.#change({ [name]: value }));
    $("count").max = COUNTS.length - 1;
    const showCount = slider(
      "count",
      (place) => whole(COUNTS[place]),
      (place) => this.#change({ count: COUNTS[place] }),
    );
    this.controls = {
      structure: choices("flat-structure", STRUCTURES, (structure) => this.#change({ structure })),
      preset: choices("preset", labels, (preset) =>
        this.#change({ preset, ...PRESETS[preset].start }),
      ),
      count: (count) => showCount(COUNTS.indexOf(count)),
      leaf: plain("leaf", whole),
      angle: plain("angle", (angle) => `${angle.toFixed(1)}°`),
      x: plain("x", (x) => x.toFixed(1)),
      y: plain("y", (y) => y.toFixed(1)),
    };
    $("shuffle").onclick = () => this.#change({ seed: this.asked.seed + 1 });
  }

  #moveOrigin(x, y) {
    this.#change({ x: clamp(x, 0, PLANE.width), y: clamp(y, 0, PLANE.height) });
  }

  #turnTo(angle) {
    this.#change({ angle: ((angle + 540) % 360) - 180 });
  }

  #addGestures(canvas) {
    const locate = (event) =>
      placeOf(canvas, PRESETS[this.asked.preset].lens, event.offsetX, event.offsetY);
    const isOnOrigin = ({ x, y, zoom }) =>
      Math.hypot(x - this.asked.x, y - this.asked.y) * zoom < 18;
    let drag = null;
    canvas.onpointerdown = (event) => {
      canvas.setPointerCapture(event.pointerId);
      drag = isOnOrigin(locate(event))
        ? ({ x, y }) => this.#moveOrigin(x, y)
        : ({ x, y }) =>
            this.#turnTo((Math.atan2(y - this.asked.y, x - this.asked.x) * 180) / Math.PI);
      drag(locate(event));
    };
    canvas.onpointermove = (event) => {
      if (drag) drag(locate(event));
      else canvas.style.cursor = isOnOrigin(locate(event)) ? "move" : "";
    };
    canvas.onpointerup = canvas.onpointercancel = () => (drag = null);
    const arrow = (across, upward) => (event) =>
      event.shiftKey
        ? this.#moveOrigin(this.asked.x + across, this.asked.y + upward)
        : this.#turnTo(this.asked.angle + (upward - across) / 2);
    onKeys(canvas, {
      ArrowLeft: arrow(-1, 0),
      ArrowRight: arrow(1, 0),
      ArrowUp: arrow(0, 1),
      ArrowDown: arrow(0, -1),
    });
  }

  async #fetch() {
    const asked = { ...this.asked };
    const recipe = [asked.preset, asked.count, asked.seed].join();
    const [circles, answer] = await Promise.all([
      this.scene?.recipe === recipe ? this.scene.circles : askJson("flatland/circles", asked),
      askJson("flatland/ray", asked),
    ]);
    this.scene = { ...asked, ...answer, recipe, circles, lens: PRESETS[asked.preset].lens };
    this.#showCosts(answer.costs, asked.structure);
    this.stepper.load(answer.walk, asked.structure);
    $("flat-costs").ariaBusy = Object.keys(asked).some((name) => asked[name] !== this.asked[name]);
  }

  #showCosts(costs, chosen) {
    const most = Math.max(1, ...Object.values(costs).map((cost) => cost.primitivesTested));
    $("flat-costs").tBodies[0].replaceChildren(
      ...Object.entries(STRUCTURES).map(([structure, label]) => {
        const { primitivesTested, boxesEntered } = costs[structure];
        const bar = element("div", { className: "bar" });
        bar.style.setProperty("--share", primitivesTested / most);
        return element(
          "tr",
          { className: structure === chosen ? "chosen" : "" },
          element("th", { scope: "row" }, label),
          element("td", {}, bar),
          element("td", {}, whole(primitivesTested)),
          element("td", {}, whole(boxesEntered)),
        );
      }),
    );
  }

  #draw() {
    if (this.scene && $("plane").clientWidth) drawPlane($("plane"), this.scene, this.stepper);
  }
}
