// The list beside the heat map: the objects that this view's rays spend the most tests on.
import { Latest, askJson } from "../common/server.js";
import { change, state } from "../common/state.js";
import { $, choices, clamp, counted, element, figure, percent } from "../common/widgets.js";
import { costBar, totalOf } from "../steps/inspector.js";

const MOST_RAYS = 20000;
const MOST_TESTS = 2e6; // for all the rays together

export const objectName = (name, id) => name || `object ${id}`;

function nameInList({ name, id, material }, byMaterial) {
  if (byMaterial) return material || `material ${id}`;
  return `${objectName(name, id)}${!name && material ? ` (${material} material)` : ""}`;
}

export class ObjectCosts {
  #hovered = -1;
  #isCurrent = false;

  constructor(picture) {
    this.picture = picture;
    this.latest = new Latest(
      (asked) => askJson("object-costs", asked),
      () => this.#list(),
    );
    $("objects").onpointerleave = () => this.#hover(-1);
    this.showRank = choices("rank", { object: "By object", material: "By material" }, (rank) =>
      change({ rank, object: -1 }),
    );
    $("follow").onclick = () => this.#followWorstRay();
  }

  update(overlay) {
    const { camera, size, built, frame, isMoving } = this.picture;
    const isBrute = built.structure === "brute";
    this.#isCurrent = false;
    if (state.mode !== "cost") return;
    const rank = state.rank || (this.picture.model.hasMoreMaterials ? "material" : "object");
    const byMaterial = Number(rank === "material");
    this.showRank(rank);
    if (!isMoving && !isBrute && frame?.mode === "cost") {
      // The mean is rounded to a power of two, so that a finer frame does not ask again.
      const rays = clamp(
        MOST_TESTS / 2 ** Math.ceil(Math.log2(frame.meanCost + 1)),
        100,
        MOST_RAYS,
      );
      const shrink = Math.sqrt(rays / (size.width * size.height));
      const [width, height] = [size.width, size.height].map((side) => Math.ceil(side * shrink));
      this.#isCurrent = this.latest.want({ ...camera.words, width, height, ...built, byMaterial });
    }
    $("objects").hidden = isBrute;
    $("objects").classList.toggle("outdated", !this.#isCurrent);
    for (const button of $("objects").querySelectorAll("button"))
      button.ariaPressed = Number(button.value) === state.object;
    const chosen = !isBrute && this.#chosen;
    $("follow").hidden = !chosen;
    $("objects-note").textContent = isBrute
      ? "Brute force tests every object for every ray. Choose a tree."
      : chosen
        ? this.#describe(chosen)
        : this.#describeAll();
    const shown = this.#hovered >= 0 ? this.#hovered : state.object;
    if (this.#isCurrent && shown >= 0)
      overlay.spotlight(
        this.latest.asked,
        this.latest.answer.costliest.map((id) => id === shown),
      );
  }

  chooseAt(x, y) {
    if (!this.#isCurrent) return;
    const { width, height } = this.latest.asked;
    const object =
      this.latest.answer.costliest[Math.floor(y * height) * width + Math.floor(x * width)];
    const isListed = this.latest.answer.objects.some(({ id }) => id === object);
    this.#choose(isListed ? object : -1);
  }

  #choose(object) {
    change({ object: object === state.object ? -1 : object });
    $("follow").scrollIntoView({ block: "nearest" });
  }

  get #chosen() {
    return this.latest.answer?.objects.find(({ id }) => id === state.object);
  }

  #hover(id) {
    this.#hovered = id;
    change();
  }

  #describeAll() {
    const { shared, total } = this.latest.answer ?? {};
    if (!total) return this.latest.answer ? "No ray of this view tests anything." : "";
    return `Each one's share of all the tests, whether a ray hits it or only passes near. Another ${percent(shared / total)} are in boxes that hold several. Choose one, here or in the picture.`;
  }

  #describe(object) {
    const { boxes, primitives, rays, hits } = object;
    const all = this.latest.answer.costliest.length;
    const advice =
      primitives / rays > 24
        ? " So many primitives a ray means that their boxes overlap, as those of long, thin or repeated triangles do."
        : "";
    const name = nameInList(object, this.latest.asked.byMaterial);
    const size = object.size ? `It has ${counted(object.size, "primitive")}. ` : "";
    return `${percent(hits / all)} of the rays end on ${name}, and ${percent(rays / all)} come near enough to test it. ${size}Each of those rays tests on average ${figure(boxes / rays)} of its boxes and ${figure(primitives / rays)} of its primitives.${advice}`;
  }

  #list() {
    const { objects, total } = this.latest.answer;
    const row = (object) =>
      element(
        "button",
        {
          value: object.id,
          title: counted(totalOf(object), "test"),
          onclick: () => this.#choose(object.id),
          onpointerenter: () => this.#hover(object.id),
        },
        element("span", {}, nameInList(object, this.latest.asked.byMaterial)),
        costBar(object, totalOf(objects[0])),
        element("span", {}, percent(totalOf(object) / total)),
      );
    $("objects").replaceChildren(...objects.map((object) => element("li", {}, row(object))));
    change();
  }

  // In a picture that is an odd number of times as fine, one pixel has that very ray.
  #followWorstRay() {
    const { width, height, eye, at, up, fov } = this.latest.asked;
    const { worstRay } = this.#chosen;
    const half = Math.max(0, Math.floor((this.picture.size.width / width - 1) / 2));
    const sizes = [width, height].map((side) => side * (2 * half + 1));
    const place = [worstRay % width, Math.floor(worstRay / width)].map(
      (at) => at * (2 * half + 1) + half,
    );
    const pixel = [eye, at, up, fov, sizes, place].join().split(",").map(Number);
    this.#hovered = -1;
    change({ view: "ray", pixel, ray: 0, side: 0, rayStep: "end", rayBox: "" });
    $("tab-ray").focus();
  }
}
