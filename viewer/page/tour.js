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
      "The ray crosses both of the root's children, B and C, so the hit may be in either.",
      "*Near-first traversal* enters C, which the ray reaches sooner, as the first hit is most likely there. B is put off: it waits on a *stack*, with the distance at which it starts.",
    ],
    state: { step: 6 },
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
      "The ray does cross boxes W and B, but each starts beyond the best hit, so everything in it is farther still.",
      "Both were *pruned*: taken off the stack and dropped without a look inside. For B, one comparison of two distances ruled out 13 circles.",
    ],
    state: { step: 21 },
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
      "Near-first order is now off. The ray goes into B first, while there is no hit to prune it with, and needs 19 tests where it needed 11.",
      "Turn it back on, then turn pruning off. Without pruning the order saves nothing: its whole purpose is to find a near hit early.",
    ],
    state: { nearFirst: 0 },
    points: "switches",
  },
  {
    title: "Why it is fast",
    text: [
      "Here are 5,000 circles, and the ray needs only a few dozen tests. Each level of the tree halves what is left, so twice the circles cost about one more level.",
      "Each striped region is one pruned box. Drag in the scene to aim the ray.",
    ],
    state: { count: 5000 },
    points: "counters-panel",
  },
  {
    title: "Where the boxes come from",
    text: [
      "Rays miss small boxes more often. The *surface-area heuristic* (SAH) tries many splits, and takes the one that leaves a ray the fewest circles to expect.",
      "The curves show that cost for each split, beside that of simply halving the circles at the *median*. Drag a circle, and watch them change.",
    ],
    state: { view: "build" },
    points: "costs-x-panel",
  },
  {
    title: "The same idea in 3D",
    text: [
      "A model's BVH holds *primitives*, mostly triangles. Its nodes have eight children, which the processor tests at once. This *heat map* shows the tests of each pixel's ray.",
      "Choose a costly object below to follow a ray into it. Last, *Exactness* shows what rounding does to a hit.",
    ],
    state: { view: "picture", mode: "cost", built: "sah", binary: 0 },
    points: "objects-section",
  },
];

// What the button that scrolls to a stop's panel calls it, where the panel is not in sight.
const PANEL_NAMES = {
  "counters-panel": "the counters",
  "tree-panel": "the tree",
  "stack-panel": "the stack",
  "slabs-panel": "the slab test",
  switches: "the switches",
  "costs-x-panel": "the curves",
  "objects-section": "the objects",
};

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
    const close = () => {
      change({ tour: 0 });
      $(`tab-${state.view}`).focus();
    };
    onPress($("tour-next"), () => (state.tour < STOPS.length ? go(state.tour + 1) : close()));
    onPress($("tour-close"), close);
    onPress($("tour-see"), () =>
      $(this.#shown.points).scrollIntoView({
        block: state.view === "picture" ? "start" : "center",
      }),
    );
    onPress($("tour-return"), () => {
      scrollTo(0, 0);
      $("tour-next").focus({ preventScroll: true });
    });
    const showReturn = ([entry]) =>
      $("tour-return").classList.toggle("needless", entry.isIntersecting);
    new IntersectionObserver(showReturn).observe($("tour-buttons"));
  }

  update() {
    const stop = STOPS[state.tour - 1];
    $("tour").hidden = !stop && !["traversal", "build"].includes(state.view);
    $("tour-stop").hidden = $("tour-return").hidden = !stop;
    $("tour-offer").hidden = Boolean(stop);
    $("tour-see").hidden = state.view !== (stop?.state.view ?? "traversal");
    if (stop === this.#shown) return;
    $(this.#shown?.points)?.classList.remove("in-tour");
    this.#shown = stop;
    if (!stop) return;
    $(stop.points).classList.add("in-tour");
    $("tour-see").textContent = `See ${PANEL_NAMES[stop.points]} ↓`;
    $("tour-count").textContent = `${state.tour} of ${STOPS.length}`;
    $("tour-text").replaceChildren(element("h2", {}, stop.title), ...stop.text.map(paragraph));
    allow($("tour-back"), state.tour > 1);
    $("tour-next").textContent = state.tour < STOPS.length ? "Continue" : "Finish";
  }
}
