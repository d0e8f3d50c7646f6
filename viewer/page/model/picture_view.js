// The Picture view: the controls beside the model, and the tree's levels over it.
import { Latest, askJson } from "../common/server.js";
import { change, state } from "../common/state.js";
import {
  $,
  allow,
  choices,
  copyOnClick,
  counted,
  element,
  onPress,
  slider,
  whileLabelled,
  whole,
} from "../common/widgets.js";
import { commandPhrases } from "./command.js";
import { MODES } from "./frames.js";
import { ObjectCosts } from "./object_costs.js";
import { Overlay, cornersOf } from "./overlay.js";
import { AXES } from "./picture.js";

async function loadLevel(asked) {
  const level = await askJson("level", asked);
  for (const box of level.boxes) box.corners = cornersOf(box, level.matrices);
  return level;
}

function describeLevel({ boxes, count, hasMore, hasDeeper }) {
  const inInstances = boxes.some((box) => box.instance >= 0);
  return [
    `${hasMore ? "Over " : ""}${counted(count, "box", "boxes")} in or near the view.`,
    boxes.length < count && `${whole(boxes.length)} are drawn; zoom in for the rest.`,
    boxes.some((box) => box.leaf) && "Leaves are green and bolder.",
    inInstances && "Dashed boxes lie inside instances.",
    !hasDeeper && "No level here is deeper.",
  ]
    .filter(Boolean)
    .join(" ");
}

export class PictureView {
  constructor(picture) {
    this.picture = picture;
    this.objectCosts = new ObjectCosts(picture);
    this.levels = new Latest(loadLevel, () => change());
    const labels = Object.fromEntries(
      Object.entries(MODES).map(([name, mode]) => [name, mode.label]),
    );
    this.showMode = choices("mode", labels, (mode) => change({ mode }));
    this.showExposure = slider(
      "exposure",
      (stops) => (stops > 0 ? `+${stops}` : `${stops}`),
      (exposure) => change({ exposure }),
    );
    this.showAngle = slider(
      "fov",
      (angle) => `${Math.round(angle)}°`,
      (fov) => picture.move((camera) => (camera.fov = fov)),
    );
    this.showUp = choices("up", { x: "x up", y: "y up", z: "z up" }, (up) => picture.reset({ up }));
    $("why-slow").onclick = () => {
      change({ mode: "cost" });
      $("mode").querySelector(":checked").focus();
    };
    $("reset").onclick = () => picture.reset();
    $("stay").onchange = () => change({ stay: Number($("stay").checked) });
    $("save").onclick = () => whileLabelled($("save"), "Rendering…", () => this.#save());
    copyOnClick($("copy"), () => $("command").textContent);
    onPress($("level-up"), () => change({ level: state.level - 1 }));
    onPress($("level-down"), () => change({ level: state.level + 1 }));
  }

  update() {
    const { picture } = this;
    picture.pointer = { click: (x, y) => this.objectCosts.chooseAt(x, y) };
    this.showMode(state.mode);
    this.showExposure(state.exposure);
    $("exposure-label").hidden = Boolean(MODES[state.mode].layer);
    $("why-slow").hidden = state.mode === "cost";
    $("stay").checked = state.stay;
    $("objects-section").hidden = state.mode !== "cost";
    if (!picture.update()) return;
    const { camera, view } = picture;
    this.showAngle(camera.fov);
    this.showUp(Object.keys(AXES).find((axis) => AXES[axis] === view.up));
    this.#showCommand(commandPhrases(picture.model, view, picture.frames.keptSamples));
    // Clearing and blending an empty overlay would slow every frame of a drag.
    $("overlay").hidden = !state.level && state.mode !== "cost";
    const overlay = new Overlay($("overlay"), camera);
    this.objectCosts.update(overlay);
    this.#showLevel(overlay);
  }

  // The boxes are asked for only at rest, and those of the last view are drawn until then.
  #showLevel(overlay) {
    const { camera, size, built, isMoving } = this.picture;
    const level = built.structure === "brute" ? 0 : state.level;
    if (level && (!isMoving || this.levels.asked?.level !== level))
      this.levels.want({ ...camera.words, ...size, ...built, level });
    const answer = level ? this.levels.answer : null;
    $("level").value = level ? `Level ${level}` : "No boxes";
    allow($("level-up"), level > 0);
    allow($("level-down"), built.structure !== "brute" && (answer?.hasDeeper ?? true));
    $("level-note").textContent = answer
      ? describeLevel(answer)
      : built.structure === "brute"
        ? "Brute force has no boxes."
        : "Go deeper to draw the tree's boxes, one level at a time.";
    if (!answer) return;
    overlay.dim(0.45);
    const alpha = Math.min(1, 0.3 + 12 / Math.sqrt(answer.boxes.length + 1) / 2);
    for (const leaf of [false, true]) {
      for (const isInside of [false, true]) {
        const boxes = answer.boxes.filter(
          (box) => box.leaf === leaf && box.instance >= 0 === isInside,
        );
        const style = { line: leaf ? "best" : "visited", width: leaf ? 1.5 : 1, alpha };
        overlay.boxes(boxes, { ...style, dashes: isInside ? [4, 3] : [] });
      }
    }
  }

  // The text is left alone while it stays the same, so that a selection in it lasts.
  #showCommand(phrases) {
    if ($("command").textContent === phrases.join(" ")) return;
    $("command").replaceChildren(
      ...phrases.flatMap((phrase) => [" ", element("span", {}, phrase)]).slice(1),
    );
  }

  async #save() {
    const file = this.picture.model.path?.split("/").pop();
    const stem = file?.replace(/\.[^.]*$/, "") ?? "still_life";
    const name = `${stem}${MODES[state.mode].layer ? `.${state.mode}` : ""}.png`;
    const { image } = await this.picture.frames.keptFrame();
    const canvas = new OffscreenCanvas(image.width, image.height);
    canvas.getContext("2d").putImageData(image, 0, 0);
    const address = URL.createObjectURL(await canvas.convertToBlob());
    element("a", { href: address, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(address), 60000);
  }
}
