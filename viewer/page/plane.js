// Draws Flatland: its circles, the ray, and the search so far.
import { color, freshContext } from "./widgets.js";

export const PLANE = { width: 160, height: 100 };

// A view puts the plane's point (x, y) at the screen's (left, top), with `zoom` pixels to a unit.
function viewsOf(canvas, lens) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  const zoom = 0.95 * Math.min(width / PLANE.width, height / PLANE.height);
  const main = { x: PLANE.width / 2, y: PLANE.height / 2, left: width / 2, top: height / 2, zoom };
  const reach = 21 * zoom;
  return {
    main,
    lens: lens && {
      ...lens,
      left: main.left + 34 * zoom,
      top: main.top + 13 * zoom,
      zoom: reach / lens.radius,
      reach,
    },
  };
}

const toScreen = (view, x, y) => [
  view.left + (x - view.x) * view.zoom,
  view.top - (y - view.y) * view.zoom,
];

// The point of the plane under the pointer, through the lens if it is there.
export function placeOf(canvas, lensPlace, left, top) {
  const { main, lens } = viewsOf(canvas, lensPlace);
  const view = lens && Math.hypot(left - lens.left, top - lens.top) < lens.reach ? lens : main;
  return {
    x: view.x + (left - view.left) / view.zoom,
    y: view.y - (top - view.top) / view.zoom,
    zoom: view.zoom,
  };
}

class Pen {
  constructor(context, view) {
    Object.assign(this, { context, view });
  }

  // Each shape is a function that adds itself to the path.
  draw(shapes, { fill, line, width = 1, alpha = 1, dashes = [] }) {
    const { context } = this;
    context.beginPath();
    for (const shape of shapes) shape();
    Object.assign(context, { globalAlpha: alpha, lineWidth: width });
    context.setLineDash(dashes);
    if (fill) {
      context.fillStyle = color(fill);
      context.fill();
    }
    if (line) {
      context.strokeStyle = color(line);
      context.stroke();
    }
  }

  circle([x, y, radius], extraPixels = 0, fewestPixels = 1) {
    const [left, top] = toScreen(this.view, x, y);
    const pixels = Math.max(fewestPixels, radius * this.view.zoom) + extraPixels;
    return () => {
      this.context.moveTo(left + pixels, top);
      this.context.arc(left, top, pixels, 0, 2 * Math.PI);
    };
  }

  box({ lower, upper }) {
    const [left, top] = toScreen(this.view, lower[0], upper[1]);
    return () =>
      this.context.rect(
        left,
        top,
        (upper[0] - lower[0]) * this.view.zoom,
        (upper[1] - lower[1]) * this.view.zoom,
      );
  }

  line(from, to) {
    return () => {
      this.context.moveTo(...toScreen(this.view, ...from));
      this.context.lineTo(...toScreen(this.view, ...to));
    };
  }
}

// The walls of all the cells, carried on from one that the ray visited.
function drawLattice(pen, { walk, lower, upper }) {
  const cell = walk.steps.find((step) => step.kind === "enter" && step.leaf);
  for (const axis of cell ? [0, 1] : []) {
    const count = Math.round((upper[axis] - lower[axis]) / (cell.upper[axis] - cell.lower[axis]));
    const walls = Array.from({ length: count + 1 }, (_, index) => {
      const place = lower[axis] + ((upper[axis] - lower[axis]) * index) / count;
      return axis
        ? pen.line([lower[0], place], [upper[0], place])
        : pen.line([place, lower[1]], [place, upper[1]]);
    });
    pen.draw(walls, { line: "line", alpha: 0.7 });
  }
}

function drawSearch(pen, scene, stepper) {
  const { steps, current } = stepper;
  const ofKind = (kind) => steps.filter((step) => step.kind === kind);
  const tested = new Set(ofKind("primitive").map((step) => step.primitive));
  const circles = (lit) =>
    scene.circles
      .filter((_, index) => tested.has(index) === lit)
      .map((circle) => pen.circle(circle, 0, lit ? 2 : 1));
  const crowded = scene.preset === "overlap";
  const thin = (count) => Math.max(0.12, Math.min(1, 6 / Math.sqrt(count)));

  if (scene.structure === "grid") drawLattice(pen, scene);
  pen.draw(
    circles(false),
    crowded ? { line: "missed", alpha: 0.4 } : { fill: "pruned", line: "missed", width: 0.4 },
  );
  const entered = ofKind("enter");
  const keyOf = (step) => [step.lower, step.upper].join();
  const enteredKeys = new Set(entered.map(keyOf));
  const missed = ofKind("test").filter((step) => !enteredKeys.has(keyOf(step)));
  pen.draw(
    missed.map((step) => pen.box(step)),
    { line: "missed", dashes: [3, 5] },
  );
  pen.draw(
    entered.filter((step) => step.leaf).map((step) => pen.box(step)),
    { fill: "entered", alpha: 0.12 },
  );
  pen.draw(
    entered.map((step) => pen.box(step)),
    { line: "entered", width: 1.3, alpha: crowded ? thin(entered.length) : 0.9 },
  );
  pen.draw(
    circles(true),
    crowded ? { line: "tested", alpha: thin(tested.size) } : { fill: "tested" },
  );
  if (current) {
    const isBox = current.kind === "test" || current.kind === "enter";
    pen.draw([isBox ? pen.box(current) : pen.circle(scene.circles[current.primitive], 2)], {
      line: "camera",
      width: 2.5,
    });
  }

  const hit = stepper.finished ? scene.walk.cost.hit : ofKind("hit").at(-1);
  const angle = (scene.angle * Math.PI) / 180;
  const along = (t) => [scene.x + t * Math.cos(angle), scene.y + t * Math.sin(angle)];
  const far = PLANE.width + PLANE.height;
  pen.draw([pen.line(along(0), along(far))], { line: "camera", alpha: 0.2 });
  pen.draw([pen.line(along(0), along(hit?.t ?? far))], { line: "camera", width: 2 });
  if (hit) {
    pen.draw([pen.circle(scene.circles[hit.primitive], crowded ? 0 : 5)], {
      line: "nearest",
      width: 2.5,
    });
    pen.draw([pen.circle([...along(hit.t), 0], 3)], { fill: "camera" });
  }
  pen.draw([pen.circle([...along(0), 0], 12)], { fill: "camera", alpha: 0.18 });
  pen.draw([pen.circle([...along(0), 0], 5)], { fill: "camera" });
}

export function drawPlane(canvas, scene, stepper) {
  const context = freshContext(canvas);
  const { main, lens } = viewsOf(canvas, scene.lens);
  const pen = new Pen(context, main);
  drawSearch(pen, scene, stepper);
  if (!lens) return;
  const place = [lens.x, lens.y, lens.radius];
  const magnified = new Pen(context, lens);
  const middle = placeOf(canvas, null, lens.left, lens.top);
  pen.draw([pen.line([lens.x + lens.radius, lens.y - lens.radius / 3], [middle.x, middle.y])], {
    line: "soft",
  });
  magnified.draw([magnified.circle(place)], { fill: "ground", line: "soft", width: 3 });
  context.save();
  context.clip();
  drawSearch(magnified, scene, stepper);
  context.restore();
}
