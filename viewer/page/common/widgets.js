// Controls and wording that the views share. Text is only ever set as text, never as markup.

export const $ = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function svg(tag, attributes = {}, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

// A screen reader announces a live region whenever it is set, even to the text that it has.
export function setText(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

const colors = new Map();

export function color(name) {
  if (!colors.has(name)) {
    colors.set(name, getComputedStyle(document.documentElement).getPropertyValue(`--${name}`));
  }
  return colors.get(name);
}

export const clamp = (value, least, most) => Math.min(Math.max(value, least), most);
export const whole = (number) => Math.round(number).toLocaleString("en-US");
export const figure = (number) => number.toLocaleString("en-US", { maximumSignificantDigits: 3 });
export const percent = (share) => `${Math.round(100 * share)}%`;
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const listed = (words) => new Intl.ListFormat("en-GB").format(words.map(String));
export const counted = (count, one, many = `${one}s`) =>
  `${whole(count)} ${count === 1 ? one : many}`;

// Spells distances with three digits, or with as many more as it takes to tell them apart.
export function distances(...values) {
  for (let digits = 3; ; digits++) {
    const words = values.map((value) => {
      if (!Number.isFinite(value)) return value < 0 ? "−∞" : "∞";
      if (Math.abs(value) < 1e-30) return "0";
      const options = { minimumSignificantDigits: digits, maximumSignificantDigits: digits };
      return value.toLocaleString("en-US", options).replace("-", "−");
    });
    if (digits === 8 || new Set(words).size === new Set(values).size) return words;
  }
}

export const distance = (value) => distances(value)[0];

export const isHierarchy = (structure) => structure === "sah" || structure === "median";

export const STRUCTURES = {
  sah: "BVH, SAH",
  median: "BVH, median",
  kd: "kd-tree",
  grid: "Grid",
  brute: "Brute force",
};

export function notify(error) {
  $("notice").textContent = error?.message ?? "";
  $("notice").hidden = !error;
}

// Shows `label` on a button while `work` is under way.
export async function whileLabelled(button, label, work) {
  const before = button.textContent;
  if (before === label) return;
  button.textContent = label;
  await work().catch(notify);
  button.textContent = before;
}

export const copyOnClick = (button, text) =>
  button.addEventListener("click", () =>
    whileLabelled(button, "Copied", async () => {
      await navigator.clipboard.writeText(text());
      await new Promise((resume) => setTimeout(resume, 1200));
    }),
  );

// Unlike `disabled`, this lets a button keep the focus when a press has left it nothing to do.
export const allow = (button, isAllowed) => (button.ariaDisabled = !isAllowed);

export const onPress = (button, action) =>
  button.addEventListener("click", () => button.ariaDisabled === "true" || action());

// Radio buttons in a fieldset. Returns a function that marks one without calling `onChange`.
export function choices(id, labels, onChange) {
  const buttons = Object.entries(labels).map(([value, label]) => {
    const input = element("input", {
      type: "radio",
      name: id,
      value,
      onchange: () => onChange(value),
    });
    return element("label", {}, input, label);
  });
  $(id).append(element("div", {}, ...buttons));
  return (value) => {
    for (const input of $(id).querySelectorAll("input")) input.checked = input.value === value;
  };
}

// Returns a function that moves the slider without calling `onInput`.
export function slider(id, describe, onInput) {
  const input = $(id);
  const show = (value) => {
    input.value = value;
    input.ariaValueText = input.nextElementSibling.value = describe(value);
  };
  input.addEventListener("input", () => {
    show(input.valueAsNumber);
    onInput(input.valueAsNumber);
  });
  show(input.valueAsNumber);
  return show;
}

// Gives the canvas one pixel for each of the screen's, and a context that counts in the page's.
export function freshContext(canvas) {
  canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
  canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  context.lineCap = context.lineJoin = "round";
  return context;
}

let hatch;

// The stripes that mark what was pruned, for a canvas.
export function hatching(context) {
  if (!hatch) {
    hatch = new OffscreenCanvas(7, 7);
    const pen = hatch.getContext("2d");
    Object.assign(pen, { strokeStyle: color("pruned"), lineWidth: 1.3 });
    pen.stroke(new Path2D("M-1 8L8 -1M-1 1L1 -1M6 8L8 6"));
  }
  return context.createPattern(hatch, "repeat");
}

// How a canvas outlines a box in each state. style/steps.css has the same for the tree and the key.
export const OUTLINES = {
  unreached: { line: "unreached", width: 1, dashes: [] },
  waiting: { line: "waiting", width: 2, dashes: [7, 6] },
  visited: { line: "visited", width: 1.5, dashes: [] },
  missed: { line: "missed", width: 1.6, dashes: [0.1, 4.5] },
  pruned: { line: "pruned", width: 1.5, dashes: [] },
};

// Calls the key's action, unless the key is meant for the browser.
export function onKeys(target, actions) {
  target.addEventListener("keydown", (event) => {
    const action = actions[event.key.length === 1 ? event.key.toLowerCase() : event.key];
    if (action && !event.ctrlKey && !event.metaKey && !event.altKey) {
      event.preventDefault();
      action(event);
    }
  });
}
