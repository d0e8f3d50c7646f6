// A pinhole that orbits the point it looks at.
import { clamp } from "../common/widgets.js";

export const add = (a, b, times = 1) => a.map((part, axis) => part + times * b[axis]);
export const subtract = (a, b) => add(a, b, -1);
export const scale = (a, times) => a.map((part) => part * times);
export const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
export const length = (a) => Math.hypot(...a);
const unit = (a) => scale(a, 1 / length(a));
const cross = (a, b) => [
  a[1] * b[2] - a[2] * b[1],
  a[2] * b[0] - a[0] * b[2],
  a[0] * b[1] - a[1] * b[0],
];

function turn(vector, axis, angle) {
  const along = scale(axis, dot(axis, vector) * (1 - Math.cos(angle)));
  return add(add(along, vector, Math.cos(angle)), cross(axis, vector), Math.sin(angle));
}

export class Camera {
  // `room` is a box that the eye stays in, or null.
  constructor({ eye, at, up, fov, room }) {
    Object.assign(this, { free: eye, at, up: unit(up), fov, room });
    this.firstDistance = this.distance;
  }

  // From the ten numbers that a link holds. Null if they make no view.
  static fromNumbers(numbers) {
    const [eye, at, up] = [0, 3, 6].map((first) => numbers.slice(first, first + 3));
    const fov = numbers[9];
    const isGood = fov > 0 && fov < 180 && length(cross(subtract(at, eye), up)) > 0;
    return isGood ? new Camera({ eye, at, up, fov }) : null;
  }

  get numbers() {
    return Object.values(this.words).join().split(",").map(Number);
  }

  // `free` is where the eye would be without walls, so it springs back when they recede.
  get eye() {
    const held =
      this.room &&
      this.free.map((part, axis) => clamp(part, this.room.lower[axis], this.room.upper[axis]));
    const usable = held && length(cross(subtract(this.at, held), this.up)) > 1e-3 * this.distance;
    return usable ? held : this.free;
  }

  get distance() {
    return length(subtract(this.free, this.at));
  }

  get halfHeight() {
    return Math.tan((this.fov * Math.PI) / 360);
  }

  get axes() {
    const forward = unit(subtract(this.at, this.eye));
    const right = unit(cross(forward, this.up));
    return { forward, right, above: cross(right, forward) };
  }

  orbit(around, over) {
    const offset = subtract(this.free, this.at);
    const fromPole = Math.acos(clamp(dot(unit(offset), this.up), -1, 1));
    const tilt = clamp(fromPole - over, 0.02, Math.PI - 0.02) - fromPole;
    const tilted = turn(offset, unit(cross(this.up, offset)), tilt);
    this.free = add(this.at, turn(tilted, this.up, around));
  }

  // In heights of the picture, at the distance of the point looked at.
  pan(across, upward) {
    const { right, above } = this.axes;
    const height = 2 * this.distance * this.halfHeight;
    this.#shift(add(scale(right, across * height), above, upward * height));
  }

  walk(share) {
    this.#shift(scale(this.axes.forward, share * this.distance));
  }

  zoom(factor) {
    const distance = clamp(
      this.distance * factor,
      1e-4 * this.firstDistance,
      1e3 * this.firstDistance,
    );
    this.free = add(this.at, subtract(this.free, this.at), distance / this.distance);
  }

  widen(factor) {
    this.fov = (Math.atan(this.halfHeight * factor) * 360) / Math.PI;
  }

  lookAt(point) {
    if (length(cross(subtract(point, this.eye), this.up)) > 0)
      [this.free, this.at] = [this.eye, point];
  }

  #shift(offset) {
    this.free = add(this.free, offset);
    this.at = add(this.at, offset);
  }

  // As short as will do. The server and the copied command both get these, and so agree to the bit.
  get words() {
    const decimals = clamp(5 - Math.floor(Math.log10(this.distance * this.halfHeight)), 0, 100);
    const spell = (vector, places) => vector.map((part) => Number(part.toFixed(places))).join(",");
    return {
      eye: spell(this.eye, decimals),
      at: spell(this.at, decimals),
      up: spell(this.up, 6),
      fov: spell([this.fov], 3),
    };
  }

  // `local` takes a point of the world into the camera's frame. `onScreen` takes such a point to the
  // screen if it is in front, and `segment` gives the part of a segment that is.
  projector(width, height) {
    const { eye, axes } = this;
    const nearest = 1e-3 * length(subtract(this.at, eye));
    const pixels = height / 2 / this.halfHeight;
    const clip = (a, b) =>
      a[2] >= nearest ? a : add(a, subtract(b, a), (nearest - a[2]) / (b[2] - a[2]));
    const project = ([x, y, z]) => [width / 2 + (pixels * x) / z, height / 2 - (pixels * y) / z];
    return {
      local(point) {
        const offset = subtract(point, eye);
        return [dot(offset, axes.right), dot(offset, axes.above), dot(offset, axes.forward)];
      },
      onScreen: (point) => (point[2] >= nearest ? project(point) : null),
      segment: (a, b) =>
        a[2] < nearest && b[2] < nearest ? null : [project(clip(a, b)), project(clip(b, a))],
    };
  }
}
