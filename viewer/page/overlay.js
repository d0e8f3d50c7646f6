// Draws rays and boxes over the model.
import { color, freshContext } from "./widgets.js";

const MOST_BOXES = 1500;

// A box's twelve edges, between corners whose bits choose its lower or upper side on each axis.
const EDGES = [0, 1, 2, 3, 4, 5, 6, 7].flatMap((from) =>
  [1, 2, 4].filter((bit) => !(from & bit)).map((bit) => [from, from | bit]),
);

export function drawOverlay(canvas, camera, { rays, chosen, stepper }) {
  const context = freshContext(canvas);
  const project = camera.projector(canvas.clientWidth, canvas.clientHeight);
  context.fillStyle = "#05070a55";
  context.fillRect(0, 0, canvas.clientWidth, canvas.clientHeight);

  const stroke = (segments, style, width, alpha, dashes = []) => {
    context.beginPath();
    for (const ends of segments.map((segment) => project(...segment)).filter(Boolean)) {
      context.moveTo(...ends[0]);
      context.lineTo(...ends[1]);
    }
    Object.assign(context, { strokeStyle: style, lineWidth: width, globalAlpha: alpha });
    context.setLineDash(dashes);
    context.stroke();
  };
  const edgesOf = ({ lower, upper }) => {
    const corner = (bits) => [0, 1, 2].map((axis) => ((bits >> axis) & 1 ? upper : lower)[axis]);
    return lower ? EDGES.map((edge) => edge.map(corner)) : [];
  };
  const boxes = (kind) => stepper.steps.filter((step) => step.kind === kind).slice(-MOST_BOXES);

  const entered = boxes("enter");
  stroke(entered.filter((step) => !step.leaf).flatMap(edgesOf), color("entered"), 1, 0.6);
  stroke(entered.filter((step) => step.leaf).flatMap(edgesOf), color("entered"), 1.4, 0.95);
  stroke(boxes("primitive").flatMap(edgesOf), color("tested"), 1, 0.45);
  const step = stepper.current;
  if (step) {
    const tint = { test: "camera", enter: "entered", primitive: "tested", hit: "nearest" }[
      step.kind
    ];
    stroke(edgesOf(step), color(tint), 2.5, 1, step.kind === "test" ? [5, 6] : []);
  }

  for (const ray of [...rays.filter((other) => other !== chosen), chosen]) {
    const isShadow = ray.kind === "shadow";
    const strength =
      ray === chosen ? 1 : (0.3 + 0.7 * Math.max(...ray.weight) ** 0.5) * (isShadow ? 0.65 : 1);
    const width = ray === chosen ? 3 : 0.8 + 1.4 * strength;
    stroke([[ray.start, ray.end]], "#000", width + 2, 0.4 * strength);
    stroke(
      [[ray.start, ray.end]],
      color(ray.kind),
      width,
      Math.min(1, strength),
      isShadow ? [2, 6] : [],
    );
    if (ray.object) stroke([[ray.end, ray.end]], color(ray.kind), width + 4, Math.min(1, strength));
  }

  const [end] = (!chosen.escapes && project(chosen.end, chosen.end)) || [];
  if (end) {
    Object.assign(context, { strokeStyle: color("nearest"), lineWidth: 2, globalAlpha: 1 });
    context.setLineDash([]);
    context.beginPath();
    context.arc(...end, 10, 0, 2 * Math.PI);
    context.stroke();
  }
}
