// Turns the mouse, fingers and keys into moves of the camera.
import { onKeys } from "../common/widgets.js";

const CLICK_SLACK = 4;

// `move` takes a function that changes the camera. `click` and `hover` get a place in the
// viewport, as shares of its sides.
export function steer(viewport, { move, click, hover, doubleClick, reset }) {
  const pointers = new Map();
  let travelled = 0;
  const shares = (event) => {
    const frame = viewport.getBoundingClientRect();
    return [(event.clientX - frame.x) / frame.width, (event.clientY - frame.y) / frame.height];
  };

  viewport.onpointerdown = (event) => {
    viewport.setPointerCapture(event.pointerId);
    travelled = pointers.size ? Infinity : 0;
    pointers.set(event.pointerId, [event.clientX, event.clientY]);
  };
  viewport.onpointermove = (event) => {
    const before = pointers.get(event.pointerId);
    if (!before) return hover(shares(event));
    const now = [event.clientX, event.clientY];
    const [across, down] = now.map((part, axis) => (part - before[axis]) / viewport.clientHeight);
    travelled = Math.max(travelled, Math.hypot(across, down) * viewport.clientHeight);
    if (travelled < CLICK_SLACK) return;
    pointers.set(event.pointerId, now);
    const other = [...pointers.values()].find((place) => place !== now);
    move((camera) => {
      if (other) {
        const gap = (place) => Math.hypot(place[0] - other[0], place[1] - other[1]) + 1;
        camera.zoom(gap(before) / gap(now));
        camera.pan(-across / 2, down / 2);
      } else if (event.shiftKey || event.buttons > 1) {
        camera.pan(-across, down);
      } else {
        camera.orbit(-3 * across, 3 * down);
      }
    });
  };
  viewport.onpointerup = viewport.onpointercancel = (event) => {
    const clicked = pointers.delete(event.pointerId) && travelled < CLICK_SLACK;
    if (clicked && event.type === "pointerup" && event.button === 0) click(...shares(event));
  };
  viewport.onpointerleave = () => hover(null);
  viewport.ondblclick = (event) => doubleClick(...shares(event));
  viewport.oncontextmenu = (event) => event.preventDefault();
  viewport.addEventListener(
    "wheel",
    (event) => {
      event.preventDefault();
      const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
      move((camera) => camera.zoom(Math.exp(pixels * (event.ctrlKey ? 0.008 : 0.0012))));
    },
    { passive: false },
  );

  const arrow = (across, upward) => (event) =>
    move((camera) =>
      event.shiftKey
        ? camera.pan(across / 20, upward / 20)
        : camera.orbit(across / 12, upward / 12),
    );
  const zoom = (factor) => () => move((camera) => camera.zoom(factor));
  onKeys(viewport, {
    ArrowLeft: arrow(-1, 0),
    ArrowRight: arrow(1, 0),
    ArrowUp: arrow(0, 1),
    ArrowDown: arrow(0, -1),
    "+": zoom(1 / 1.15),
    "=": zoom(1 / 1.15),
    "-": zoom(1.15),
    w: () => move((camera) => camera.walk(0.05)),
    s: () => move((camera) => camera.walk(-0.05)),
    a: () => move((camera) => camera.pan(-0.05, 0)),
    d: () => move((camera) => camera.pan(0.05, 0)),
    Home: reset,
    Enter: () => click(0.5, 0.5),
  });
}
