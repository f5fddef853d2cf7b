// A gesture follows the pen from press to release. `ink` is what to show meanwhile, in pixels,
// and `finish` gives the event for the server, in the axes' units, or nothing if nothing changed.
import { boundsOf, carry, distance } from "./geometry.js";

export const ERASER_RADIUS = 14;
const CLICK = 3;
const BRUSH_SPACING = 20;
const BRUSH_SCATTER = 14;
const SMALLEST = 8;

export function draw(tool, start, plot, extras) {
  const path = [start];
  const dots = [start];
  let lastDab = start;
  return {
    move(pixel) {
      if (distance(pixel, path.at(-1)) >= 1) path.push(pixel);
      if (distance(pixel, lastDab) < BRUSH_SPACING) return;
      lastDab = pixel;
      dots.push(plot.clamp(pixel.map((value) => value + BRUSH_SCATTER * (2 * Math.random() - 1))));
    },
    get ink() {
      const { colour, gesture } = tool;
      const [[, top], [, bottom]] = plot.bounds;
      const end = path.at(-1);
      if (gesture === "span") return { colour, rectangle: boundsOf([[start[0], top], [end[0], bottom]]) };
      if (gesture === "upright") return { colour, paths: [[start, [start[0], end[1]]]], width: 4 };
      if (gesture === "box") return { colour, rectangle: boundsOf([start, end]) };
      if (gesture === "point") return { colour, dots: [end] };
      if (gesture === "brush") return { colour, dots };
      if (gesture === "erase") return { colour, paths: [path], width: 2 * ERASER_RADIUS, opacity: 0.15 };
      return { colour, paths: [path], closed: gesture === "lasso" };
    },
    finish() {
      const points = (tool.gesture === "brush" ? dots : path).map((pixel) => plot.toUnits(pixel));
      const beside = plot.toUnits(start.map((value) => value + ERASER_RADIUS));
      const reach = beside.map((value, i) => Math.abs(value - points[0][i]));
      return { type: "draw", tool: tool.name, points, reach, ...extras };
    },
  };
}

export function movePoint(point, start, plot, colour) {
  const origin = plot.toPixels(point);
  let place = origin;
  return {
    move(pixel) {
      place = plot.clamp(origin.map((value, i) => value + pixel[i] - start[i]));
    },
    get ink() {
      return { colour, dots: [place] };
    },
    finish() {
      return distance(place, origin) < CLICK ? null : { type: "move_point", from: point, to: plot.toUnits(place) };
    },
  };
}

// Drags a handle of a shape or, without one, the whole shape, which stops at the plot's edges.
export function reshape(shape, handle, start, plot, colour) {
  const from = shape.bounds;
  let to = from;
  return {
    move(pixel) {
      const [low, high] = plot.bounds;
      to = from.map((corner) => [...corner]);
      for (const i of shape.kind === "span" ? [0] : [0, 1]) {
        const shift = pixel[i] - start[i];
        const least = Math.min(0, low[i] - from[0][i]);
        const most = Math.max(0, high[i] - from[1][i]);
        if (!handle) for (const corner of to) corner[i] += Math.min(most, Math.max(least, shift));
        else if (handle.sides[i] === 0) to[0][i] = Math.min(to[1][i] - SMALLEST, to[0][i] + Math.max(least, shift));
        else to[1][i] = Math.max(to[0][i] + SMALLEST, to[1][i] + Math.min(most, shift));
      }
    },
    get ink() {
      if (shape.kind === "span" || shape.kind === "box") return { colour, rectangle: to };
      const paths = shape.paths.map((path) => path.map((point) => carry(point, from, to)));
      return { colour, paths, closed: shape.kind === "polygon" };
    },
    finish() {
      if (distance(to[0], from[0]) < CLICK && distance(to[1], from[1]) < CLICK) return null;
      const inUnits = (corners) => corners.map((pixel) => plot.toUnits(pixel));
      return { type: "reshape", belief: shape.belief, part: shape.part, from: inUnits(from), to: inUnits(to) };
    },
  };
}
