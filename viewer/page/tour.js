// The guided tour. Each stop is a state of the page, a few sentences, and the panel to look at.
import { START, change, state } from "./common/state.js";
import { $, allow, element, onPress } from "./common/widgets.js";

// Every stop starts from the first scene, so that its words stay true whatever was changed before.
const PLANE_FIELDS = `preset count seed edits circle leaf structure x y angle step box slabs
  nearFirst prune rule split candidate`.split(/\s+/);
const FIRST_SCENE = Object.fromEntries(PLANE_FIELDS.map((name) => [name, START[name]]));

// Words between asterisks are the terms being introduced.
const STOPS = [
  {
    title: "24 circles and one ray",
    text: [
      "Which circle does the ray hit first? A ray tracer asks that billions of times, of millions of triangles.",
      "*Brute force* tests every circle and keeps the nearest hit. That is 24 tests here, nearly all on circles that the ray goes nowhere near.",
    ],
    state: { structure: "brute" },
    points: "counters-panel",
  },
  {
    title: "Boxes within boxes",
    text: [
      "A *bounding volume hierarchy*, or BVH, puts a box around all the circles, splits them into two smaller boxes, and goes on until each *leaf* has one or two.",
      "The boxes form a tree, with box A as its *root*. Point at a node to see its box.",
    ],
    state: { step: 0 },
    points: "tree-panel",
  },
  {
    title: "The nearer child goes first",
    text: [
      "The ray has entered the root and tested both its children. It crosses both, so the hit may be in either.",
      "*Near-first traversal* enters the one that the ray reaches sooner, where the first hit most likely is. The other is put off: it waits on a *stack*, with the distance at which it starts.",
    ],
    state: { step: "deferred" },
    points: "stack-panel",
  },
  {
    title: "A miss rules out a whole box",
    text: [
      "A ray that misses a box cannot hit anything inside it, so one test rules out all those circles.",
      "The test is cheap. A box is where two strips, or *slabs*, cross, and the ray is in the box only while it is in both. Here it never is.",
    ],
    state: { step: "missed", slabs: 1 },
    points: "slabs-panel",
  },
  {
    title: "A hit shortens the ray",
    text: [
      "The ray has reached a leaf and hit a circle. It cannot stop yet, since a box on the stack may hold a nearer one.",
      "But only a nearer one matters now, so the ray's *interval* shrinks to end at this *best hit*. Compare that distance with where the waiting boxes start.",
    ],
    state: { step: "best" },
    points: "stack-panel",
  },
  {
    title: "Pruning",
    text: [
      "The ray does cross this box, but the box starts beyond the best hit. Everything in it is farther still, so it is *pruned*: dropped without a look inside.",
      "Press Next under the scene, and one more comparison drops over half the circles.",
    ],
    state: { step: "pruned" },
    points: "stack-panel",
  },
  {
    title: "Why not stop at the first hit?",
    text: [
      "Near-first order is only a good guess. In this other scene, box E starts nearer than box D, but held only a distant hit.",
      "D starts before that hit, so it cannot be pruned. Step on with Next: it holds a nearer circle.",
    ],
    state: { seed: 21, y: 35, angle: 12, step: 20 },
    points: "stack-panel",
  },
  {
    title: "What each one saves",
    text: [
      "Near-first order is now off. The ray goes into far boxes first, and finds its best hit too late to prune much.",
      "Turn it back on, then turn pruning off. Without pruning the order saves nothing: its whole purpose is to find a near hit early. The answer never changes.",
    ],
    state: { nearFirst: 0 },
    points: "switches",
  },
  {
    title: "Why it is fast",
    text: [
      "Here are 5,000 circles, and the ray needs only a few dozen tests. Each level of the tree halves what is left, so twice the circles cost about one more level.",
      "Drag in the scene to aim the ray.",
    ],
    state: { count: 5000 },
    points: "counters-panel",
  },
  {
    title: "Where the boxes come from",
    text: [
      "Rays miss small boxes more often. The *surface-area heuristic* (SAH) tries many splits, and takes the one that leaves a ray the fewest circles to expect. Drag a circle, and watch the curves.",
      "After this, *Exactness* shows what rounding does to a hit, and *Picture* and *One ray* show the same tree at work on a 3D model.",
    ],
    state: { view: "build" },
    points: "costs-x-panel",
  },
];

export function goToStop(tour) {
  change({ ...FIRST_SCENE, view: "traversal", ...STOPS[tour - 1]?.state, tour });
}

function paragraph(text) {
  const parts = text.split("*").map((part, place) => (place % 2 ? element("b", {}, part) : part));
  return element("p", {}, ...parts);
}

export class Tour {
  #shown = null;

  constructor() {
    const go = (tour, focus) => {
      goToStop(tour);
      scrollTo(0, 0);
      focus?.focus();
    };
    onPress($("tour-start"), () => go(1, $("tour-next")));
    onPress($("tour-back"), () => go(state.tour - 1));
    onPress($("tour-next"), () =>
      state.tour < STOPS.length ? go(state.tour + 1) : go(0, $("tour-start")),
    );
    onPress($("tour-close"), () => {
      change({ tour: 0 });
      $("tour-start").focus();
    });
  }

  update() {
    const stop = STOPS[state.tour - 1];
    $("tour-stop").hidden = !stop;
    $("tour-offer").hidden = Boolean(stop);
    if (stop === this.#shown) return;
    $(this.#shown?.points)?.classList.remove("in-tour");
    this.#shown = stop;
    if (!stop) return;
    $(stop.points).classList.add("in-tour");
    $("tour-count").textContent = `Tour, ${state.tour} of ${STOPS.length}`;
    $("tour-text").replaceChildren(element("h2", {}, stop.title), ...stop.text.map(paragraph));
    allow($("tour-back"), state.tour > 1);
    $("tour-next").textContent = state.tour < STOPS.length ? "Continue" : "Finish";
  }
}
