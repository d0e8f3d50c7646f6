// All that the page shows follows from this state, and the address holds it, so a link restores it.
import { STRUCTURES, clamp } from "./widgets.js";

const toNumber = (text) => (text.trim() ? Number(text) : NaN);

// Each field has its starting value, and a reader that gives undefined for text that it cannot use.
const real = (start, least, most) => ({
  start,
  read: (text) => (Number.isFinite(toNumber(text)) ? clamp(Number(text), least, most) : undefined),
});
const integer = (start, least, most = 1e9) => ({
  start,
  read: (text) => (/^-?\d+$/.test(text) ? clamp(Number(text), least, most) : undefined),
});
const word = (start, ...others) => ({ start, read: (text) => others.find((one) => one === text) });
const numbers = (fits) => ({
  start: [],
  read(text) {
    const list = text.split(",").map(toNumber);
    return list.every(Number.isFinite) && fits(list.length) ? list : undefined;
  },
});
const boxKey = { start: "", read: (text) => text.match(/^-?\d+\.\d+$/)?.[0] };

// A step is a number, the end, or the first step with some outcome.
const step = {
  start: "end",
  read: (text) =>
    integer(0, 0).read(text) ?? word("end", "deferred", "missed", "best", "pruned").read(text),
};

const FIELDS = {
  tour: integer(0, 0),
  nearFirst: integer(1, 0, 1),
  prune: integer(1, 0, 1),

  // The plane of circles.
  preset: word("even", "stadium", "overlap"),
  count: integer(24, 1, 5000),
  seed: integer(6, 0),
  edits: numbers((length) => length % 4 === 0),
  circle: integer(-1, -1),
  leaf: integer(2, 1, 16),
  structure: word("sah", ...Object.keys(STRUCTURES)),
  x: real(6, 0, 160),
  y: real(86, 0, 100),
  angle: real(-28, -180, 180),
  step,
  box: boxKey,
  slabs: integer(0, 0, 1),
  rule: word("sah", "median"),
  split: integer(0, 0),
  candidate: integer(-1, -1),

  // The shared edge.
  zoom: integer(17, 0, 17),
  along: real(0.5, 0.1, 0.9),

  // The model. An empty value stands for what the file or the command line chose.
  camera: numbers((length) => length === 10),
  up: word("", "x", "y", "z"),
  stay: integer(1, 0, 1),
  built: word("", ...Object.keys(STRUCTURES)),
  binary: integer(-1, -1, 1),
  mode: word("shaded", "path", "normal", "depth", "cost"),
  exposure: real(0, -6, 6),
  level: integer(0, 0, 200),
  rank: word("", "object", "material"),
  object: integer(-1, -1),
  pixel: numbers((length) => length === 14),
  side: integer(0, 0, 1),
  ray: integer(0, 0),
  rayStep: step,
  rayBox: boxKey,
};

export const START = Object.fromEntries(
  Object.entries(FIELDS).map(([name, field]) => [name, field.start]),
);

function readAddress() {
  const [view, query] = location.hash.slice(1).split("?");
  const given = new URLSearchParams(query);
  const read = ([name, field]) => [name, field.read(given.get(name) ?? "") ?? field.start];
  return { view, ...Object.fromEntries(Object.entries(FIELDS).map(read)) };
}

export const state = readAddress();

export function link() {
  const pairs = Object.keys(FIELDS)
    .filter((name) => String(state[name]) !== String(START[name]))
    .map((name) => `${name}=${state[name]}`);
  return new URL(`#${state.view}${pairs.length ? "?" : ""}${pairs.join("&")}`, location).href;
}

const listeners = [];
let addressTimer = 0;

export const onChange = (listener) => listeners.push(listener);

// Brings the page up to date. Browsers limit how often the address may change, so that waits.
export function change(changes = {}) {
  Object.assign(state, changes);
  for (const listener of listeners) listener();
  clearTimeout(addressTimer);
  addressTimer = setTimeout(() => history.replaceState(null, "", link()), 200);
}

// Only a link that is pasted or followed gets here, since replaceState sends no event.
addEventListener("hashchange", () => {
  clearTimeout(addressTimer);
  location.reload();
});
