// Plays through the steps that the library listed for one ray.
import { counted, element, figure, whole } from "./widgets.js";

export class Stepper {
  walk = null;
  shown = 0;
  #timer = 0;

  // `noun` is what a primitive is called here.
  constructor(parent, noun, onChange) {
    this.noun = noun;
    this.onChange = onChange;
    this.button = element(
      "button",
      { onclick: () => (this.#timer ? this.#pause() : this.#play()) },
      "Play",
    );
    this.range = element("input", { type: "range", min: 0, ariaLabel: "Step" });
    this.range.oninput = () => {
      this.#pause();
      this.#show(this.range.valueAsNumber);
    };
    this.caption = element("p");
    parent.append(this.button, this.range, this.caption);
  }

  load(walk, structure) {
    this.#pause();
    this.walk = walk;
    this.box = structure === "grid" ? "cell" : "box";
    this.range.max = walk.steps.length;
    this.button.disabled = this.range.disabled = !walk.steps.length;
    this.#show(walk.steps.length);
  }

  get steps() {
    return this.walk?.steps.slice(0, this.shown) ?? [];
  }

  get finished() {
    return this.shown === this.walk?.steps.length;
  }

  // The step to point out, while the search is under way.
  get current() {
    return this.finished ? undefined : this.walk?.steps[this.shown - 1];
  }

  #play() {
    const total = this.walk.steps.length;
    const pause = Math.max(30, Math.min(350, 12000 / total));
    const stride = Math.ceil((total * pause) / 12000);
    this.#show(this.finished ? 0 : this.shown);
    this.button.textContent = "Pause";
    this.#timer = setInterval(() => {
      this.#show(Math.min(total, this.shown + stride));
      if (this.finished) this.#pause();
    }, pause);
  }

  #pause() {
    clearInterval(this.#timer);
    this.#timer = 0;
    this.button.textContent = "Play";
  }

  #show(count) {
    this.range.value = this.shown = count;
    this.range.ariaValueText = this.caption.textContent = this.#describe();
    this.onChange();
  }

  #describe() {
    const { steps, count, cost } = this.walk;
    if (this.finished) {
      const outcome = cost.hit
        ? `the nearest hit is ${figure(cost.hit.t)} away`
        : "the ray has hit nothing";
      const rest = count > steps.length ? ` The first ${whole(steps.length)} are drawn.` : "";
      return `After ${counted(count, "step")}, ${outcome}.${rest}`;
    }
    const step = this.current;
    if (!step) return "The search has not begun.";
    const place =
      this.box === "cell" ? "a cell" : `a ${step.leaf ? "leaf" : "box"} at depth ${step.depth}`;
    const action = {
      test: `tests ${place}`,
      enter: `enters ${place}`,
      defer: `puts off ${place}`,
      prune: `prunes ${place}`,
      primitive: `tests ${this.noun} ${whole(step.primitive)}`,
      hit: `hits it ${figure(step.t ?? 0)} away, and need look no farther than that`,
    }[step.kind];
    return `Step ${whole(this.shown)} of ${whole(count)}: the ray ${action}.`;
  }
}
