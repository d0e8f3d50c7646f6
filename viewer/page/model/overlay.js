// Draws lines and boxes of the world over the picture.
import { color, freshContext, hatching } from "../common/widgets.js";

const CORNERS = [0, 1, 2, 3, 4, 5, 6, 7];

// A box's twelve edges, between corners whose bits choose its lower or upper side on each axis.
const EDGES = CORNERS.flatMap((from) =>
  [1, 2, 4].filter((bit) => !(from & bit)).map((bit) => [from, from | bit]),
);

// A box within an instance is in its part's space, and the instance's matrix may turn it.
export function cornersOf({ lower, upper, instance }, matrices) {
  const matrix = matrices[instance];
  return CORNERS.map((bits) => {
    const [x, y, z] = [0, 1, 2].map((axis) => ((bits >> axis) & 1 ? upper : lower)[axis]);
    return [0, 4, 8].map(
      (row) => matrix[row] * x + matrix[row + 1] * y + matrix[row + 2] * z + matrix[row + 3],
    );
  });
}

// Andrew's monotone chain.
function convexHull(points) {
  const turnsLeft = (a, b, c) => (b[0] - a[0]) * (c[1] - a[1]) > (b[1] - a[1]) * (c[0] - a[0]);
  const half = (inOrder) => {
    const chain = [];
    for (const point of inOrder) {
      while (chain.length > 1 && !turnsLeft(chain.at(-2), chain.at(-1), point)) chain.pop();
      chain.push(point);
    }
    return chain.slice(0, -1);
  };
  const sorted = points.toSorted((a, b) => a[0] - b[0] || a[1] - b[1]);
  return [...half(sorted), ...half(sorted.toReversed())];
}

export class Overlay {
  constructor(canvas, camera) {
    this.context = freshContext(canvas);
    this.size = [canvas.clientWidth, canvas.clientHeight];
    this.projector = camera.projector(...this.size);
  }

  dim(alpha) {
    Object.assign(this.context, { fillStyle: color("ground"), globalAlpha: alpha });
    this.context.fillRect(0, 0, ...this.size);
  }

  // Darkens all but the lit cells of a coarse grid over the picture.
  spotlight({ width, height }, isLit) {
    const mask = new ImageData(width, height);
    isLit.forEach((lit, at) => (mask.data[4 * at + 3] = lit ? 0 : 200));
    const canvas = new OffscreenCanvas(width, height);
    canvas.getContext("2d").putImageData(mask, 0, 0);
    this.context.globalAlpha = 1;
    this.context.drawImage(canvas, 0, 0, ...this.size);
  }

  #stroke(segments, { line, width, alpha = 1, dashes = [] }) {
    const { context } = this;
    context.beginPath();
    for (const [from, to] of segments) {
      const ends = this.projector.segment(from, to);
      if (!ends) continue;
      context.moveTo(...ends[0]);
      context.lineTo(...ends[1]);
    }
    Object.assign(context, { strokeStyle: color(line), lineWidth: width, globalAlpha: alpha });
    context.setLineDash(dashes);
    context.stroke();
  }

  line(from, to, style) {
    this.#stroke([[from, to].map(this.projector.local)], style);
  }

  // Each box has `corners`.
  boxes(boxes, style) {
    const edgesOf = ({ corners }) => {
      const local = corners.map(this.projector.local);
      return EDGES.map(([from, to]) => [local[from], local[to]]);
    };
    this.#stroke(boxes.flatMap(edgesOf), style);
  }

  // What a box covers on the screen. Null unless it is wholly in front of the camera.
  outline({ corners }) {
    const points = corners.map((corner) => this.projector.onScreen(this.projector.local(corner)));
    return points.every(Boolean) ? convexHull(points) : null;
  }

  // `fill` is a colour's name, or "hatch". A box that is wider than the picture is left out.
  fill(boxes, fill, alpha) {
    const { context } = this;
    context.beginPath();
    const fits = (outline) => outline?.some(([x]) => x > 0 && x < this.size[0]);
    for (const outline of boxes.map((box) => this.outline(box)).filter(fits)) {
      context.moveTo(...outline.at(-1));
      for (const point of outline) context.lineTo(...point);
    }
    context.fillStyle = fill === "hatch" ? hatching(context) : color(fill);
    context.globalAlpha = alpha;
    context.fill();
  }

  // The smallest of the boxes that covers a place, which is given as shares of the picture's sides.
  boxAt(boxes, shares) {
    const [x, y] = shares.map((share, axis) => share * this.size[axis]);
    let [found, smallest] = [null, Infinity];
    for (const box of boxes) {
      const outline = this.outline(box) ?? [];
      const areas = outline.map((to, at) => {
        const from = outline.at(at - 1);
        return (from[0] - x) * (to[1] - y) - (from[1] - y) * (to[0] - x);
      });
      const area = areas.reduce((a, b) => a + b, 0);
      if (area > 0 && area < smallest && Math.min(...areas) >= 0) [found, smallest] = [box, area];
    }
    return found;
  }

  ring(point, radius, line) {
    const place = this.projector.onScreen(this.projector.local(point));
    if (!place) return;
    Object.assign(this.context, { strokeStyle: color(line), lineWidth: 2, globalAlpha: 1 });
    this.context.setLineDash([]);
    this.context.beginPath();
    this.context.arc(...place, radius, 0, 2 * Math.PI);
    this.context.stroke();
  }
}
