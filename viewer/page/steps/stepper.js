// The buttons and the slider that go through steps, and the sentence for the current one.
import { $, allow, clamp, onPress, setText } from "../common/widgets.js";

// A short run leaves time to read each sentence, and a long one takes no longer than this.
const READING_MILLISECONDS = 1600;
const WHOLE_MILLISECONDS = 40000;
const FRAME_MILLISECONDS = 40;

export class Stepper {
  #now = null;
  #timer = 0;

  constructor() {
    const jump = (to) => () => {
      this.pause();
      this.#go(to(this.#now.position));
    };
    onPress(
      $("step-first"),
      jump(() => 0),
    );
    onPress(
      $("step-back"),
      jump((position) => position - 1),
    );
    onPress(
      $("step-next"),
      jump((position) => position + 1),
    );
    onPress($("step-play"), () => (this.#timer ? this.pause() : this.#play()));
    $("step-range").oninput = jump(() => $("step-range").valueAsNumber);
  }

  // Positions run from 0 to `end`, and `go` is called with the one that the user wants.
  show(now) {
    this.#now = now;
    const { position, end, counter, outcome, label, sentence } = now;
    Object.assign($("step-range"), { max: end, value: position, ariaValueText: counter });
    allow($("step-first"), position > 0);
    allow($("step-back"), position > 0);
    allow($("step-next"), position < end);
    allow($("step-play"), end > 0);
    $("step-next").textContent = position === end - 1 ? "Result" : "Next";
    $("step-count").textContent = counter;
    $("step-outcome").className = `outcome ${outcome}`;
    setText($("step-outcome"), label);
    setText($("step-sentence"), sentence);
    if (position === end) this.pause();
  }

  pause() {
    clearInterval(this.#timer);
    this.#timer = 0;
    $("step-play").textContent = "Play";
  }

  #go(position) {
    this.#now.go(clamp(position, 0, this.#now.end));
  }

  #play() {
    const { position, end } = this.#now;
    const pause = clamp(WHOLE_MILLISECONDS / end, FRAME_MILLISECONDS, READING_MILLISECONDS);
    const stride = Math.max(1, Math.round((end * pause) / WHOLE_MILLISECONDS));
    $("step-play").textContent = "Pause";
    this.#timer = setInterval(() => this.#go(this.#now.position + stride), pause);
    this.#go(position === end ? 0 : position + 1);
  }
}
