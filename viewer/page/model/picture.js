// The rendered model and its camera, which the Picture and One ray views share.
import { Latest, ask, askJson, readImage } from "../common/server.js";
import { change, state } from "../common/state.js";
import {
  $,
  STRUCTURES,
  choices,
  clamp,
  counted,
  element,
  figure,
  isHierarchy,
  notify,
  whole,
} from "../common/widgets.js";
import { Camera } from "./camera.js";
import { Frames, MODES } from "./frames.js";
import { steer } from "./gestures.js";

const EXAMPLE_ASPECT = 16 / 9; // of the picture that its camera is set for
export const AXES = { x: "1,0,0", y: "0,1,0", z: "0,0,1" };

export class Picture {
  camera = null;
  frame = null; // the last one that was shown
  pointer = {}; // the current view's `click` and `hover`
  #drawnView = "";
  #resets = 0;
  #frameTimes = [];

  constructor(model) {
    this.model = model;
    this.frames = new Frames(
      $("picture"),
      () => this.view,
      (frame, phase) => this.#report(frame, phase),
    );
    this.builds = new Latest(
      (built) => askJson("structure", built),
      () => this.#showBuild(),
      () => this.#returnToLastBuild(),
    );
    this.firstView = new Latest(
      ({ up }) => askJson("camera", { ...(up && { up: AXES[up] }), ...this.size }),
      () => this.#takeFirstView(),
    );
    const rebuild = (changes) => change({ ...changes, rayStep: "end", rayBox: "" });
    this.showStructure = choices("built", STRUCTURES, (built) => rebuild({ built }));
    $("binary").onchange = () => rebuild({ binary: Number($("binary").checked) });
    steer($("viewport"), {
      move: (move) => this.move(move),
      click: (x, y) => this.camera && this.pointer.click?.(x, y),
      hover: (place) => this.camera && this.pointer.hover?.(place),
      doubleClick: (x, y) => this.#focusOn(x, y).catch(notify),
      reset: () => this.reset(),
    });
  }

  get built() {
    return this.builds.asked;
  }

  get isMoving() {
    return ["moving", "building"].includes($("viewport").dataset.state);
  }

  // The screen's pixels, as far as the server allows.
  get size() {
    const sides = [$("stage").clientWidth, $("stage").clientHeight].map((side) =>
      Math.max(1, side),
    );
    const { side, pixels } = this.model.limits;
    const density = Math.min(
      devicePixelRatio,
      side / Math.max(...sides),
      Math.sqrt(pixels / (sides[0] * sides[1])),
    );
    const [width, height] = sides.map((length) => Math.max(1, Math.floor(length * density)));
    return { width, height };
  }

  get view() {
    return {
      ...this.camera.words,
      ...this.size,
      ...this.built,
      mode: state.mode,
      exposure: Number((this.firstView.answer.exposure + state.exposure).toFixed(2)),
    };
  }

  pixelAt(x, y) {
    const { width, height } = this.size;
    return {
      column: clamp(Math.floor(x * width), 0, width - 1),
      row: clamp(Math.floor(y * height), 0, height - 1),
    };
  }

  // Returns whether there is a structure and a camera to draw with.
  update() {
    const structure = state.built || this.model.structure;
    const binary = state.binary < 0 ? Number(this.model.binary) : state.binary;
    this.showStructure(structure);
    $("binary").checked = binary;
    $("binary").disabled = !isHierarchy(structure);
    const isBuilt = this.builds.want({ structure, binary });
    const hasCamera = this.firstView.want({ up: state.up, resets: this.#resets });
    if (!isBuilt || !hasCamera) {
      this.hold();
      $("viewport").dataset.state = "building";
      $("progress").textContent = isBuilt ? "Choosing a view…" : "Building the structure…";
      return false;
    }
    this.camera.room = state.stay ? this.firstView.answer.room : null;
    const view = JSON.stringify(this.view);
    if (view !== this.#drawnView) {
      this.#drawnView = view;
      $("viewport").dataset.state = "moving";
      this.frames.refresh();
    }
    return true;
  }

  // Draws nothing more until the next update.
  hold() {
    this.frames.hold();
    this.#drawnView = "";
  }

  // `move` changes the camera that it is given, or returns another.
  move(move, changes = {}) {
    if (!this.camera) return;
    const other = move(this.camera);
    if (other instanceof Camera) this.camera = other;
    change({ ...changes, camera: this.camera.numbers });
  }

  reset(changes = {}) {
    this.#resets++;
    change({ ...changes, camera: [], side: 0 });
  }

  #takeFirstView() {
    const chosen = this.firstView.answer;
    const { width, height } = this.size;
    const first = new Camera(chosen);
    if (this.model.path === null && !state.up)
      first.widen(Math.max(1, (EXAMPLE_ASPECT * height) / width));
    this.camera = Camera.fromNumbers(state.camera) ?? first;
    $("stay-label").hidden = !chosen.room;
    change();
  }

  #showBuild() {
    const { seconds, bytes, primitives, dropped } = this.builds.answer;
    const shapes = primitives + dropped;
    $("progress").textContent = "Tracing…";
    $("build-time").textContent =
      seconds < 1 ? `${figure(seconds * 1e3)} ms` : `${figure(seconds)} s`;
    $("build-memory").textContent =
      bytes < 1e6 ? `${figure(bytes / 1e3)} kB` : `${figure(bytes / 1e6)} MB`;
    $("ray-speed").textContent = "";
    const noun = shapes === this.model.triangles ? "triangle" : "primitive";
    const rest = dropped ? `, and ${whole(dropped)} dropped as degenerate` : "";
    $("model-size").textContent = `${counted(primitives, noun)}${rest}`;
    change();
  }

  #returnToLastBuild() {
    $("progress").textContent = "";
    if (this.built) change({ built: this.built.structure, binary: this.built.binary });
  }

  async #focusOn(x, y) {
    const [ray] = (await askJson("rays", { ...this.view, ...this.pixelAt(x, y) })).rays;
    if (!ray.escapes) this.move((camera) => camera.lookAt(ray.end));
  }

  #report(frame, phase) {
    const now = performance.now();
    this.frame = frame;
    this.#frameTimes =
      phase === "moving" ? [...this.#frameTimes.filter((time) => time > now - 1000), now] : [];
    const frames = this.#frameTimes.length - 1;
    const parts = [`${frame.image.width} × ${frame.image.height}`];
    if (phase !== "moving") parts.push(`${counted(frame.samples, "sample")} a pixel`);
    if (frames > 3)
      parts.push(`${Math.round((1000 * frames) / (now - this.#frameTimes[0]))} frames a second`);
    if (phase === "slow") parts.push("too slow to refine further");
    $("progress").textContent = parts.join(" · ");
    $("viewport").dataset.state = phase;
    $("viewport").dataset.frames = Number($("viewport").dataset.frames ?? 0) + 1;
    this.#showScale(frame).catch(notify);
    if (phase === "moving") return;
    const samples = frame.image.width * frame.image.height * frame.samples;
    $("pixel-rays").textContent = figure(frame.rays / samples);
    $("pixel-rays").parentElement.hidden = frame.mode !== "shaded";
    const speed = frame.rays / frame.seconds;
    $("ray-speed").textContent = speed < 1e6 ? figure(speed) : `${figure(speed / 1e6)} M`;
    change();
  }

  async #showScale({ mode, ends: [low, high], meanCost }) {
    const title = MODES[mode].scale;
    $("scale").hidden = !title;
    if (!title) return;
    $("scale-title").textContent =
      mode === "cost" ? `${title}: ${figure(meanCost)} on average` : title;
    $("scale-ticks").replaceChildren(
      ...[0, 0.5, 1].map((share) => element("span", {}, figure(low + share * (high - low)))),
    );
    if (this.rampMode !== mode) {
      this.rampMode = mode;
      const ramp = $("scale-ramp");
      ramp
        .getContext("2d")
        .putImageData(await readImage(await ask("ramp", { mode }), ramp.width, 1), 0, 0);
    }
  }
}
