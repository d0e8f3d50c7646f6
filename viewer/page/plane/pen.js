// Draws on the plane of circles, and through the lens that one of its scenes has.
import { color, freshContext, hatching } from "../common/widgets.js";

export const PLANE = { width: 160, height: 100 };

// A view puts the plane's point (x, y) at the screen's (left, top), with `zoom` pixels to a unit.
function viewsOf(canvas, lens) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  const zoom = 0.97 * Math.min(width / PLANE.width, height / PLANE.height);
  const main = { x: PLANE.width / 2, y: PLANE.height / 2, left: width / 2, top: height / 2, zoom };
  const reach = 24 * zoom;
  return {
    main,
    lens: lens && {
      ...lens,
      left: main.left + 36 * zoom,
      top: main.top + 12 * zoom,
      zoom: reach / lens.radius,
      reach,
    },
  };
}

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
  #labels;

  // `taken` lists the rectangles of the screen that no label may cover.
  constructor(context, view, taken) {
    Object.assign(this, { context, view });
    this.#labels = taken;
  }

  toScreen(x, y) {
    const { view } = this;
    return [view.left + (x - view.x) * view.zoom, view.top - (y - view.y) * view.zoom];
  }

  // Each shape is a function that adds itself to the path. `fill` is a colour's name, or "hatch".
  draw(shapes, { fill, line, width = 1, alpha = 1, dashes = [] }) {
    const { context } = this;
    context.beginPath();
    for (const shape of shapes) shape();
    Object.assign(context, { globalAlpha: alpha, lineWidth: width });
    context.setLineDash(dashes);
    if (fill) {
      context.fillStyle = fill === "hatch" ? hatching(context) : color(fill);
      context.fill();
    }
    if (line) {
      context.strokeStyle = color(line);
      context.stroke();
    }
  }

  circle([x, y, radius], extraPixels = 0) {
    const [left, top] = this.toScreen(x, y);
    const pixels = Math.max(1, radius * this.view.zoom) + extraPixels;
    return () => {
      this.context.moveTo(left + pixels, top);
      this.context.arc(left, top, pixels, 0, 2 * Math.PI);
    };
  }

  cross([x, y, radius]) {
    const arm = radius * 0.5;
    const lines = [arm, -arm].map((rise) => this.line([x - arm, y - rise], [x + arm, y + rise]));
    return () => lines.forEach((line) => line());
  }

  box({ lower, upper }, extraPixels = 0) {
    const [left, top] = this.toScreen(lower[0], upper[1]).map((part) => part - extraPixels);
    const [right, bottom] = this.toScreen(upper[0], lower[1]).map((part) => part + extraPixels);
    return () => this.context.rect(left, top, right - left, bottom - top);
  }

  line(from, to) {
    return () => {
      this.context.moveTo(...this.toScreen(...from));
      this.context.lineTo(...this.toScreen(...to));
    };
  }

  #write(words, left, top, tint, size) {
    const font = `600 ${size}px ${getComputedStyle(document.body).fontFamily}`;
    const style = { font, fillStyle: color(tint), textAlign: "center", textBaseline: "middle" };
    Object.assign(this.context, style, { globalAlpha: 1 });
    this.context.fillText(words, left, top + 0.5);
  }

  // A circle's number, if it fits.
  number([x, y, radius], words, tint) {
    const size = Math.min(12, (radius * this.view.zoom * 2.3) / Math.max(1.6, words.length));
    if (size >= 8) this.#write(words, ...this.toScreen(x, y), tint, size);
  }

  // Takes the first of some places on the screen that is clear, and returns a function that draws
  // the words there on a plate. Null if none is.
  #plate(words, spots, tint, obstacles = []) {
    const { context } = this;
    const [width, height] = [7 * words.length + 10, 16];
    const { clientWidth, clientHeight } = context.canvas;
    const isClearOf = (others) => (spot) =>
      Math.abs(spot[0] - clientWidth / 2) < (clientWidth - width) / 2 + 4 &&
      Math.abs(spot[1] - clientHeight / 2) < (clientHeight - height) / 2 + 4 &&
      others.every(
        (other) =>
          Math.abs(other.spot[0] - spot[0]) > (other.width + width) / 2 ||
          Math.abs(other.spot[1] - spot[1]) > (other.height + height) / 2,
      );
    const spot =
      spots.find(isClearOf([...this.#labels, ...obstacles])) ?? spots.find(isClearOf(this.#labels));
    if (!spot) return null;
    this.#labels.push({ spot, width, height });
    return () => {
      const shape = () =>
        context.roundRect(spot[0] - width / 2, spot[1] - height / 2, width, height, 4);
      this.draw([shape], { fill: "ground", line: tint });
      this.#write(words, ...spot, tint, 11);
    };
  }

  // At the first of some points of the plane where no other label is.
  label(words, points, tint) {
    this.#plate(
      words,
      points.map((point) => this.toScreen(...point)),
      tint,
    )?.();
  }

  // Marks a point, and leads a line from it to words that cover none of the circles, if that can be.
  callout(words, point, tint, circles) {
    const [left, top] = this.toScreen(...point);
    const spots = [20, 36, 54, 74].flatMap((reach) =>
      [
        [-1, 0.6],
        [1, -0.6],
        [-1, -0.6],
        [1, 0.6],
        [0, 1],
        [0, -1],
      ].map(([across, down]) => [left + across * (reach + 3.5 * words.length), top + down * reach]),
    );
    const obstacles = circles.map(([x, y, radius]) => {
      const size = 1.8 * radius * this.view.zoom;
      return { spot: this.toScreen(x, y), width: size, height: size };
    });
    const drawPlate = this.#plate(words, spots, tint, obstacles);
    const leader = () => {
      this.context.moveTo(left, top);
      this.context.lineTo(...this.#labels.at(-1).spot);
    };
    if (drawPlate) this.draw([leader], { line: tint });
    drawPlate?.();
    this.draw([this.circle([...point, 0], 3)], { fill: tint, line: "ground", width: 1.5 });
  }

  labelBox(words, { lower, upper }, tint) {
    const corners = [upper[1], lower[1]].flatMap((y) => [lower[0], upper[0]].map((x) => [x, y]));
    if ((upper[0] - lower[0]) * this.view.zoom > 12) this.label(words, corners, tint);
  }
}

// `paint` is given a pen: once for the plane, and again for the lens.
export function drawPlane(canvas, lensPlace, paint) {
  const context = freshContext(canvas);
  const { main, lens } = viewsOf(canvas, lensPlace);
  const square = (side) => [{ spot: [lens.left, lens.top], width: side, height: side }];
  const pen = new Pen(context, main, lens ? square(2 * lens.reach) : []);
  paint(pen);
  if (!lens) return;
  const magnified = new Pen(context, lens, square(Infinity));
  const middle = placeOf(canvas, null, lens.left, lens.top);
  pen.draw([pen.line([lens.x + lens.radius, lens.y - lens.radius / 3], [middle.x, middle.y])], {
    line: "soft",
  });
  const glass = magnified.circle([lens.x, lens.y, lens.radius]);
  magnified.draw([glass], { fill: "ground", line: "soft", width: 3 });
  context.save();
  context.clip();
  paint(magnified);
  context.restore();
}
