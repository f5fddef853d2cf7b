// What lies under the pen: a data point, a shape, or a handle of the selected shape. All in pixels.
import { boundsOf, distance, distanceToPath, inPolygon, inRectangle } from "./geometry.js";

export const HANDLE_REACH = 20;
const POINT_REACH = 11;
const LINE_REACH = 12;

export function inPixels(shape, plot) {
  const paths = shape.paths.map((path) => path.map((point) => plot.toPixels(point)));
  return { ...shape, paths, bounds: boundsOf(paths.flat()) };
}

// A handle's `sides` say which edge it moves on each axis: 0 the low one, 1 the high one, null neither.
export function handlesOf({ kind, bounds }) {
  const sides = kind === "span" ? [[0, null], [1, null]] : [[0, 0], [0, 1], [1, 0], [1, 1]];
  const place = (side, i) => (side === null ? (bounds[0][i] + bounds[1][i]) / 2 : bounds[side][i]);
  return sides.map((pair) => ({ sides: pair, at: pair.map(place) }));
}

export function deleteButtonOf({ kind, bounds: [low, high] }, plot) {
  const top = plot.bounds[0][1];
  return [(low[0] + high[0]) / 2, kind === "span" ? top + 50 : Math.max(top + 14, low[1] - 20)];
}

export function handleAt(pixel, shape) {
  // The whole edge of a span can be grabbed, not only its handle.
  const near = ({ at, sides }) =>
    distance(pixel, at) <= HANDLE_REACH || (sides[1] === null && Math.abs(pixel[0] - at[0]) <= 6);
  return handlesOf(shape).find(near);
}

export function pointAt(pixel, points, plot) {
  let best = null;
  let reach = POINT_REACH;
  for (const point of points) {
    const gap = distance(pixel, plot.toPixels(point));
    if (gap <= reach) {
      best = point;
      reach = gap;
    }
  }
  return best;
}

// Lines come before areas, and small areas before large ones, so that everything stays reachable.
export function shapeAt(pixel, shapes) {
  const hit = ({ kind, paths, bounds }) => {
    if (kind === "line") return paths.some((path) => distanceToPath(pixel, path) <= LINE_REACH);
    return kind === "polygon" ? inPolygon(pixel, paths[0]) : inRectangle(pixel, bounds, 4);
  };
  const size = ({ kind, bounds: [low, high] }) => (kind === "line" ? 0 : (high[0] - low[0]) * (high[1] - low[1]));
  return shapes.filter(hit).sort((a, b) => size(a) - size(b))[0];
}
