// The Picture view: the model, its camera, and the controls beside it.
import { Camera } from "./camera.js";
import { Film, MODES } from "./film.js";
import { steer } from "./gestures.js";
import { ask, askJson, readImage } from "./server.js";
import {
  $,
  STRUCTURES,
  choices,
  clamp,
  counted,
  element,
  figure,
  latestOnly,
  notify,
  slider,
} from "./widgets.js";

const EXAMPLE_ASPECT = 16 / 9; // of the picture that its camera is set for
const HIERARCHIES = ["sah", "median"];
const AXES = { x: "1,0,0", y: "0,1,0", z: "0,0,1" };

// For a POSIX shell. A name that begins with a dash must not pass for a flag.
function shellWord(path) {
  const word = path.startsWith("-") ? `./${path}` : path;
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

// Sends "camera" when the view moves, "structure" when another is ready, and "pick" on a click.
export class Picture extends EventTarget {
  mode = "shaded";
  exposure = 0;
  #frameTimes = [];

  constructor(model) {
    super();
    this.model = model;
    this.built = { structure: model.structure, binary: Number(model.binary) };
    this.wanted = { ...this.built };
    this.film = new Film(
      $("picture"),
      () => this.view,
      (frame, state) => this.#report(frame, state),
    );
    this.#addControls();
  }

  async start() {
    await this.#build();
    await this.#reset();
    steer($("viewport"), {
      move: (change) => this.move(change),
      click: (x, y) => this.dispatchEvent(new CustomEvent("pick", { detail: this.pixelAt(x, y) })),
      doubleClick: (x, y) => this.#focusOn(x, y).catch(notify),
      reset: () => this.#reset().catch(notify),
    });
    new ResizeObserver(() => this.move()).observe($("viewport"));
  }

  // The screen's pixels, as far as the server allows.
  get size() {
    const frame = $("viewport").parentElement;
    const sides = [frame.clientWidth, frame.clientHeight].map((side) => Math.max(1, side));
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
      mode: this.mode,
      exposure: Number((this.firstExposure + this.exposure).toFixed(2)),
    };
  }

  pixelAt(x, y) {
    const { width, height } = this.size;
    return {
      column: clamp(Math.floor(x * width), 0, width - 1),
      row: clamp(Math.floor(y * height), 0, height - 1),
    };
  }

  // Applies a change to the camera, and shows whatever else has changed.
  move(change) {
    if (!this.camera) return;
    change?.(this.camera);
    this.camera.room = $("stay").checked ? this.room : null;
    this.showAngle(this.camera.fov);
    this.showUp(Object.keys(AXES).find((axis) => AXES[axis] === this.camera.words.up));
    if ($("viewport").clientWidth && !this.building) {
      $("viewport").dataset.state = "moving";
      this.film.refresh();
    } else {
      this.film.hold();
    }
    this.#showCommand();
    this.dispatchEvent(new Event("camera"));
  }

  #addControls() {
    const rebuild = latestOnly(() => this.#build());
    this.showStructure = choices("structure", STRUCTURES, (structure) => {
      this.wanted.structure = structure;
      rebuild();
    });
    $("binary").onchange = () => {
      this.wanted.binary = Number($("binary").checked);
      rebuild();
    };
    const labels = Object.fromEntries(
      Object.entries(MODES).map(([name, mode]) => [name, mode.label]),
    );
    choices("mode", labels, (mode) => {
      this.mode = mode;
      $("exposure").disabled = Boolean(MODES[mode].layer);
      this.move();
    })(this.mode);
    slider(
      "exposure",
      (stops) => (stops > 0 ? `+${stops}` : `${stops}`),
      (stops) => {
        this.exposure = stops;
        this.move();
      },
    );
    this.showAngle = slider(
      "fov",
      (angle) => `${Math.round(angle)}°`,
      (fov) => this.move((camera) => (camera.fov = fov)),
    );
    this.showUp = choices("up", { x: "x up", y: "y up", z: "z up" }, (axis) => {
      this.chosenUp = { up: AXES[axis] };
      this.#reset().catch(notify);
    });
    $("reset").onclick = () => this.#reset().catch(notify);
    $("stay").onchange = () => this.move();
    $("save").onclick = () => this.#whileLabelled($("save"), "Rendering…", () => this.#save());
    $("copy").onclick = () =>
      this.#whileLabelled($("copy"), "Copied", async () => {
        await navigator.clipboard.writeText($("command").textContent);
        await new Promise((resume) => setTimeout(resume, 1200));
      });
  }

  async #whileLabelled(button, label, work) {
    const before = button.textContent;
    if (before === label) return;
    button.textContent = label;
    await work().catch(notify);
    button.textContent = before;
  }

  async #build() {
    const wanted = { ...this.wanted };
    this.#showBuild(wanted);
    this.building = true;
    this.film.hold();
    $("viewport").dataset.state = "building";
    $("progress").textContent = "Building the structure…";
    try {
      const facts = await askJson("structure", wanted);
      const shapes = facts.primitives + facts.dropped;
      this.built = wanted;
      $("progress").textContent = "Tracing…";
      $("build-time").textContent =
        facts.seconds < 1 ? `${figure(facts.seconds * 1e3)} ms` : `${figure(facts.seconds)} s`;
      $("build-memory").textContent =
        facts.bytes < 1e6 ? `${figure(facts.bytes / 1e3)} kB` : `${figure(facts.bytes / 1e6)} MB`;
      $("ray-speed").textContent = "";
      $("model-size").textContent = counted(
        shapes,
        shapes === this.model.triangles ? "triangle" : "primitive",
      );
      this.dispatchEvent(new Event("structure"));
    } catch (error) {
      this.wanted = { ...this.built };
      this.#showBuild(this.built);
      $("progress").textContent = "";
      throw error;
    } finally {
      this.building = false;
    }
    this.move();
  }

  #showBuild({ structure, binary }) {
    this.showStructure(structure);
    $("binary").checked = binary;
    $("binary").disabled = !HIERARCHIES.includes(structure);
  }

  async #reset() {
    const { width, height } = this.size;
    const chosen = await askJson("camera", {
      ...this.chosenUp,
      width,
      height,
    });
    this.camera = new Camera(chosen);
    if (this.model.path === null && !this.chosenUp)
      this.camera.widen(Math.max(1, (EXAMPLE_ASPECT * height) / width));
    this.room = chosen.room;
    this.firstExposure = chosen.exposure;
    $("stay-label").hidden = !chosen.room;
    this.move();
  }

  async #focusOn(x, y) {
    const [ray] = (await askJson("rays", { ...this.view, ...this.pixelAt(x, y) })).rays;
    if (!ray.escapes) this.move((camera) => camera.lookAt(ray.end));
  }

  get #stem() {
    return (
      this.model.path
        ?.split("/")
        .pop()
        .replace(/\.[^.]*$/, "") ?? "still_life"
    );
  }

  #showCommand() {
    const { eye, at, up, fov, width, height, structure, binary, exposure } = this.view;
    const { path, folders, buildFlags } = this.model;
    const { layer, integrator } = MODES[this.mode];
    const isHierarchy = HIERARCHIES.includes(structure);
    const phrases = [
      ...(path === null
        ? ["snell example still_life &&", "snell render", "still_life/scene.json"]
        : ["snell render", shellWord(path)]),
      ...folders.map((folder) => `--allow-folder ${shellWord(folder)}`),
      ...Object.entries({
        eye,
        at,
        up,
        fov,
        size: `${width}x${height}`,
        samples: this.film.keptSamples,
      }).map(([flag, value]) => `--${flag} ${value}`),
      layer ? `--layers ${layer} --only-layers` : `--exposure ${exposure}`,
      integrator && `--integrator ${integrator}`,
      structure !== "sah" && `--structure ${structure}`,
      isHierarchy && binary && "--branches 2",
      (isHierarchy && !binary
        ? buildFlags.replace(/ --(leaf-size|max-depth) \d+/g, "")
        : buildFlags
      ).trim(),
    ];
    $("command").replaceChildren(
      ...phrases
        .filter(Boolean)
        .flatMap((phrase) => [" ", element("span", {}, phrase)])
        .slice(1),
    );
  }

  async #save() {
    const name = `${this.#stem}${MODES[this.mode].layer ? `.${this.mode}` : ""}.png`;
    const { image } = await this.film.keptFrame();
    const canvas = new OffscreenCanvas(image.width, image.height);
    canvas.getContext("2d").putImageData(image, 0, 0);
    const address = URL.createObjectURL(await canvas.convertToBlob());
    element("a", { href: address, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(address), 60000);
  }

  #report(frame, state) {
    const now = performance.now();
    this.#frameTimes =
      state === "moving" ? [...this.#frameTimes.filter((time) => time > now - 1000), now] : [];
    const frames = this.#frameTimes.length - 1;
    const parts = [`${frame.image.width} × ${frame.image.height}`];
    if (state !== "moving") parts.push(`${counted(frame.samples, "sample")} a pixel`);
    if (frames > 3)
      parts.push(`${Math.round((1000 * frames) / (now - this.#frameTimes[0]))} frames a second`);
    if (state === "slow") parts.push("too slow to refine further");
    $("progress").textContent = parts.join(" · ");
    $("viewport").dataset.state = state;
    $("viewport").dataset.frames = Number($("viewport").dataset.frames ?? 0) + 1;
    if (state !== "moving") {
      this.#showCommand();
      const speed = frame.rays / frame.seconds;
      $("ray-speed").textContent = speed < 1e6 ? figure(speed) : `${figure(speed / 1e6)} M`;
    }
    this.#showScale(frame).catch(notify);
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
