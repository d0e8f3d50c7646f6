// The Exactness view: rays at the edge that two triangles share, in plain floats and in Snell.
import { Latest, askJson } from "./common/server.js";
import { change, state } from "./common/state.js";
import { $, color, counted, freshContext, percent, slider, svg, whole } from "./common/widgets.js";

// By a ray's digit: it hits neither triangle, the first, the second, or both.
const FILLS = ["gap", "first-triangle", "second-triangle", "waiting"];

const countOf = (digits, digit) => digits.split(digit).length - 1;

// The two triangles make a convex shape, so a miss between two hits of one row has fallen through.
function findGaps(side, digits) {
  return [...Array(digits.length).keys()].filter((at) => {
    const start = at - (at % side);
    const parts = [digits.slice(start, at), digits.slice(at, start + side)];
    return digits[at] === "0" && parts.every((part) => /[123]/.test(part));
  });
}

function drawSquare(canvas, side, digits, gaps) {
  const context = freshContext(canvas);
  const cell = canvas.clientWidth / side;
  const corner = (at) => [(at % side) * cell, Math.floor(at / side) * cell];
  for (const [at, digit] of [...digits].entries()) {
    context.fillStyle = color(digit === "0" && !gaps.includes(at) ? "ground" : FILLS[digit]);
    context.fillRect(...corner(at), cell + 0.5, cell + 0.5);
    if (digit !== "3") continue;
    context.fillStyle = color("ground");
    context.fillRect(...corner(at).map((part) => part + cell / 3), cell / 3, cell / 3);
  }
  // One ring serves for the gaps that lie close together.
  Object.assign(context, { strokeStyle: color("gap"), lineWidth: 2 });
  const rings = [];
  for (const [x, y] of gaps.map(corner)) {
    const near = rings.find(([first]) => Math.hypot(first[0] - x, first[1] - y) < 9 * cell);
    if (near) near.push([x, y]);
    else rings.push([[x, y]]);
  }
  for (const ring of rings) {
    const [first, last] = [ring[0], ring.at(-1)];
    const middle = [0, 1].map((axis) => (first[axis] + last[axis] + cell) / 2);
    const radius = Math.hypot(first[0] - last[0], first[1] - last[1]) / 2 + 2 * cell;
    context.beginPath();
    context.arc(...middle, radius, 0, 2 * Math.PI);
    context.stroke();
  }
}

// Both triangles whole, with the square of rays on them.
function drawOverview({ corners, middle, spacing, side }) {
  const place = ([x, y]) => [400 * x, -400 * y];
  const [x, y] = place(middle);
  const half = Math.max(2, 200 * spacing * side);
  const triangle = (index) =>
    svg("polygon", {
      points: corners
        .slice(3 * index, 3 * index + 3)
        .map(place)
        .join(" "),
      class: FILLS[1 + index],
    });
  $("edge-overview").replaceChildren(
    triangle(0),
    triangle(1),
    svg("rect", { x: x - half, y: y - half, width: 2 * half, height: 2 * half }),
  );
}

export class ExactnessView {
  constructor() {
    this.latest = new Latest(
      (asked) => askJson("edge", asked),
      () => state.view === "exactness" && this.#show(),
    );
    this.showZoom = slider(
      "zoom",
      (zoom) => `${whole(2 ** zoom)}×`,
      (zoom) => change({ zoom }),
    );
    this.showAlong = slider("along", percent, (along) => change({ along }));
  }

  update() {
    const { zoom, along } = state;
    this.showZoom(zoom);
    this.showAlong(along);
    if (this.latest.want({ zoom, along })) this.#show();
  }

  #show() {
    const answer = this.latest.answer;
    drawOverview(answer);
    for (const name of ["plain", "exact"]) {
      const digits = answer[name];
      const gaps = findGaps(answer.side, digits);
      drawSquare($(`edge-${name}`), answer.side, digits, gaps);
      $(`edge-${name}-count`).textContent =
        `Of ${counted(digits.length, "ray")}, ${whole(gaps.length)} fell through, and ${whole(countOf(digits, "3"))} hit both.`;
    }
  }
}
