// Requests to the program that serves this page.
import { $, notify } from "./widgets.js";

export async function ask(path, parameters = {}) {
  let response;
  try {
    response = await fetch(`api/${path}?${new URLSearchParams(parameters)}`);
  } catch {
    throw new Error("Snell does not answer. Start snell view again, and reload this page.");
  }
  if (!response.ok) {
    const cause = await response.text();
    throw new Error(`${cause.charAt(0).toUpperCase()}${cause.slice(1)}.`);
  }
  return response;
}

export const askJson = async (path, parameters) => (await ask(path, parameters)).json();

const loading = new Set();

// Keeps the answer to a question that changes. It asks one at a time, and skips to the newest.
export class Latest {
  answer = null;
  asked = null; // the question that `answer` belongs to
  #wanted = null;
  #keys = { wanted: null, answered: null };

  constructor(load, onAnswer, onFailure = () => {}) {
    Object.assign(this, { load, onAnswer, onFailure });
  }

  // Returns whether `answer` is already this question's.
  want(question) {
    const key = JSON.stringify(question);
    [this.#wanted, this.#keys.wanted] = [question, key];
    if (key !== this.#keys.answered && !loading.has(this)) this.#run();
    return key === this.#keys.answered;
  }

  async #run() {
    $("main").ariaBusy = Boolean(loading.add(this));
    try {
      while (this.#keys.answered !== this.#keys.wanted) {
        const [question, key] = [this.#wanted, this.#keys.wanted];
        this.answer = await this.load(question);
        [this.asked, this.#keys.answered] = [question, key];
        notify(null);
        this.onAnswer();
      }
    } catch (error) {
      this.onFailure();
      notify(error);
    }
    loading.delete(this);
    $("main").ariaBusy = loading.size > 0;
  }
}

// The reply's bare red, green and blue, as a canvas takes them.
export async function readImage(response, width, height) {
  const bytes = new Uint8Array(await response.arrayBuffer());
  const image = new ImageData(width, height);
  const pixels = image.data;
  for (let from = 0, to = 0; from < bytes.length; from += 3, to += 4) {
    pixels[to] = bytes[from];
    pixels[to + 1] = bytes[from + 1];
    pixels[to + 2] = bytes[from + 2];
    pixels[to + 3] = 255;
  }
  return image;
}
