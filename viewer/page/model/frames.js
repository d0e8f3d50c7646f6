// Keeps a canvas showing the current view: small pictures while it changes, and ever better ones
// while it rests.
import { ask, readImage } from "../common/server.js";
import { clamp, notify } from "../common/widgets.js";

const MOVING_MILLISECONDS = 37; // what a frame may take during a drag
const LEAST_MILLISECONDS = 12; // of that for tracing, however slow the browser is
const REST_MILLISECONDS = 130; // before refining begins
const LONGEST_SECONDS = 100; // a little under the server's limit
const NO_CONTENT = 204;

// The server keeps a path-traced picture and adds to it, so these steps can be small.
const PATH_SAMPLES = [1, 2, 4, 8, 12, 16, 24];
for (let samples = 32; samples <= 1024; samples += 16) PATH_SAMPLES.push(samples);

// Each is a way to show the model, with the samples a pixel that it is refined through.
export const MODES = {
  shaded: { label: "Shaded", samples: [1, 4, 16] },
  path: { label: "Path traced", integrator: "path", samples: PATH_SAMPLES },
  normal: { label: "Normals", layer: "normal", samples: [1] },
  depth: { label: "Depth", layer: "depth", samples: [1], scale: "Depth" },
  cost: { label: "Heat map", layer: "cost", samples: [1], scale: "Tests a ray" },
};

// The server cancels a page's frame when it asks for the next. Saving has a slot of its own.
const PAGE = 2 * Math.floor(Math.random() * 128);

// Null if a newer frame took its place.
async function fetchFrame(parameters) {
  const response = await ask("frame", parameters);
  if (response.status === NO_CONTENT) return null;
  const image = await readImage(response, parameters.width, parameters.height);
  return { image, samples: parameters.samples, ...JSON.parse(response.headers.get("Snell-Frame")) };
}

export class Frames {
  #version = 0;
  #previewLoop = null; // stands for the loop that draws moving frames, while there is one
  #restTimer = 0;
  #budgets = new Map(); // the pixels that a moving frame can afford, for each way of drawing
  #best = null; // the last frame of the current view at full size
  #heldEnds = null; // keeps a scale's colours still during a drag

  // `view()` gives the frame's parameters at full size. `onFrame(frame, state)` follows each frame.
  constructor(canvas, view, onFrame) {
    Object.assign(this, { canvas, view, onFrame });
  }

  // Draws nothing more until the next refresh.
  hold() {
    this.#outdate();
    this.#previewLoop = null;
  }

  #outdate() {
    this.#version++;
    this.#best = null;
    clearTimeout(this.#restTimer);
  }

  refresh() {
    this.#outdate();
    if (!this.#previewLoop) this.#preview().catch(notify);
  }

  // A picture to keep is the one on the screen, but never one of the first, rough pass.
  get keptSamples() {
    const { samples } = MODES[this.view().mode];
    return Math.max(samples[1] ?? 1, this.#best?.samples ?? 1);
  }

  // A heat map is drawn again, to have its scale in it.
  async keptFrame() {
    const view = this.view();
    const samples = this.keptSamples;
    if (this.#best?.samples === samples && !MODES[view.mode].layer) return this.#best;
    return fetchFrame({ ...view, samples, page: PAGE + 1, "with-scale": 1 });
  }

  #fetch(view, pixels, samples, ends = {}) {
    const shrink = Math.min(1, Math.sqrt(pixels / (view.width * view.height)));
    const [width, height] = [view.width, view.height].map((side) =>
      Math.max(1, Math.round(side * shrink)),
    );
    return fetchFrame({ ...view, ...ends, width, height, samples, page: PAGE });
  }

  #show(frame, state) {
    const { width, height } = frame.image;
    if (this.canvas.width !== width || this.canvas.height !== height)
      Object.assign(this.canvas, { width, height });
    this.canvas.getContext("2d", { alpha: false }).putImageData(frame.image, 0, 0);
    notify(null);
    this.onFrame(frame, state);
  }

  // One frame at a time, each of the latest view, until the view stays as it is.
  async #preview() {
    const self = (this.#previewLoop = Symbol());
    try {
      let version;
      let frame;
      do {
        version = this.#version;
        frame = await this.#fetchPreview(this.view());
        if (this.#previewLoop !== self) return;
        if (frame) this.#show(frame, "moving");
      } while (version !== this.#version || !frame);
      this.#restTimer = setTimeout(() => this.#refine(frame).catch(notify), REST_MILLISECONDS);
    } finally {
      if (this.#previewLoop === self) this.#previewLoop = null;
    }
  }

  async #fetchPreview(view) {
    const way = [view.structure, view.binary, view.mode].join();
    const isSlow = view.structure === "brute";
    const fewest = isSlow ? 12 : 300;
    const pixels = this.#budgets.get(way) ?? (isSlow ? fewest : 30000);
    const ends = this.#heldEnds?.way === way ? this.#heldEnds.ends : {};
    const start = performance.now();
    const frame = await this.#fetch(view, pixels, 1, ends);
    if (!frame) return null;
    const tracing = 1e3 * frame.seconds;
    const allowed = MOVING_MILLISECONDS - (performance.now() - start - tracing);
    const change = clamp((Math.max(allowed, LEAST_MILLISECONDS) / tracing) ** 0.6, 0.4, 2);
    this.#budgets.set(way, clamp(pixels * change, fewest, view.width * view.height));
    return Object.assign(frame, { way, mode: view.mode });
  }

  async #refine(preview) {
    const version = this.#version;
    const view = this.view();
    const full = view.width * view.height;
    const passes = MODES[view.mode].samples.map((samples) => [full, samples]);
    const work = (frame) => frame.image.width * frame.image.height * frame.samples;
    const accumulates = Boolean(MODES[view.mode].integrator);
    let frame = preview;
    while (passes.length) {
      const secondsEach = frame.seconds / work(frame);
      const growing = work(frame) * 6 < full && secondsEach * full > 0.4;
      const [pixels, samples] = growing ? [work(frame) * 4, 1] : passes.shift();
      if (!accumulates && secondsEach * pixels * samples > LONGEST_SECONDS)
        return this.onFrame(frame, "slow");
      frame = await this.#fetch(view, pixels, samples);
      if (version !== this.#version) return;
      if (!frame) return this.refresh();
      if (!growing) this.#best = frame;
      this.#heldEnds = { way: preview.way, ends: { low: frame.ends[0], high: frame.ends[1] } };
      this.#show(Object.assign(frame, { mode: view.mode }), passes.length ? "refining" : "done");
    }
  }
}
