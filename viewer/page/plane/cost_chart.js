// The cost of each candidate split along one axis, as a curve.
import { figure, svg } from "../common/widgets.js";

const MARGINS = { left: 30, right: 10, top: 16, bottom: 18 };

// `splits` has the median first. `onPoint` gets the place in it of the one under the pointer.
export function drawCostChart(frame, axis, node, splits, shown, onPoint) {
  const [width, height] = [frame.clientWidth, frame.clientHeight];
  const count = node.held.size;
  const [low, high] = [node.lower[axis], node.upper[axis]];
  const x = (plane) =>
    MARGINS.left + ((plane - low) / (high - low)) * (width - MARGINS.left - MARGINS.right);
  const y = (cost) => MARGINS.top + (1 - cost / count) * (height - MARGINS.top - MARGINS.bottom);
  const text = (left, top, words, kind) => svg("text", { x: left, y: top, class: kind }, words);
  const own = splits.filter((split) => split.axis === axis);
  const curve = own.filter((split) => split !== splits[0]);
  const parts = [
    svg("path", { d: `M${x(low)} ${y(count)}V${y(0)}H${x(high)}`, class: "axis" }),
    svg("path", { d: `M${x(low)} ${y(count)}H${x(high)}`, class: "mark gap" }),
    text(x(low) - 5, y(count), figure(count), "before faint"),
    text(x(low) - 5, y(0), "0", "before faint"),
    text(x(high), y(count) - 8, "not splitting", "before faint"),
    text(x(low), y(0) + 10, figure(low), "faint"),
    text(x(high), y(0) + 10, figure(high), "before faint"),
    text((x(low) + x(high)) / 2, y(0) + 10, `${"xy"[axis]} of the split`, "tick faint"),
    svg("polyline", { points: curve.map((split) => [x(split.plane), y(split.cost)]).join(" ") }),
    ...curve.map((split) => svg("circle", { cx: x(split.plane), cy: y(split.cost), r: 2.5 })),
  ];
  for (const split of own) {
    const [cx, cy] = [x(split.plane), y(split.cost)];
    const middle = Math.min(Math.max(cx, x(low) + 44), width - 44);
    if (split === shown) parts.push(svg("circle", { cx, cy, r: 4, class: "shown" }));
    if (split.cheapest) {
      parts.push(svg("circle", { cx, cy, r: 6.5, class: "cheapest" }));
      parts.push(
        text(middle, Math.min(cy + 17, y(0) - 7), `SAH ${figure(split.cost)}`, "tick best"),
      );
    }
    if (split === splits[0]) {
      parts.push(svg("path", { d: `M${cx} ${cy - 6}l6 6l-6 6l-6 -6z`, class: "median" }));
      parts.push(text(middle, cy - 15, `median ${figure(split.cost)}`, "tick median"));
    }
  }
  frame.replaceChildren(svg("svg", { width, height }, ...parts));
  frame.ariaLabel = `Costs along ${"xy"[axis]}: ${curve.map((split) => figure(split.cost)).join(", ") || "none"}`;
  frame.onpointermove = frame.onpointerdown = (event) => {
    const left = event.clientX - frame.getBoundingClientRect().x;
    const gap = (split) => Math.abs(x(split.plane) - left);
    if (own.length) onPoint(splits.indexOf(own.reduce((a, b) => (gap(b) < gap(a) ? b : a))));
  };
}
