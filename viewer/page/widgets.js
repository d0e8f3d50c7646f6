// Controls and wording that the views share. Text is only ever set as text, never as markup.

export const $ = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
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
export const counted = (count, one, many = `${one}s`) =>
  `${whole(count)} ${count === 1 ? one : many}`;

export const STRUCTURES = {
  sah: "SAH",
  median: "Median",
  kd: "kd-tree",
  grid: "Grid",
  brute: "Brute force",
};

export function notify(error) {
  $("notice").textContent = error?.message ?? "";
  $("notice").hidden = !error;
}

// Runs `work` after each call, but one at a time, and once for all the calls that came meanwhile.
export function latestOnly(work) {
  let running = false;
  let wanted = false;
  return async () => {
    wanted = true;
    if (running) return;
    running = true;
    while (wanted) {
      wanted = false;
      await work().then(() => notify(null), notify);
    }
    running = false;
  };
}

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
