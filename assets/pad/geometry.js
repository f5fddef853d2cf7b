// Plane geometry on [x, y] pairs. A rectangle is its two corners, low and high.
export const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

export function boundsOf(points) {
  const extreme = (pick) => points.reduce((a, b) => [pick(a[0], b[0]), pick(a[1], b[1])]);
  return [extreme(Math.min), extreme(Math.max)];
}

export function inRectangle(point, [low, high], margin = 0) {
  return point.every((value, i) => value >= low[i] - margin && value <= high[i] + margin);
}

export function distanceToPath(point, path) {
  let nearest = Infinity;
  for (let i = 1; i < path.length; i++) {
    const a = path[i - 1];
    const b = path[i];
    const along = (point[0] - a[0]) * (b[0] - a[0]) + (point[1] - a[1]) * (b[1] - a[1]);
    const t = Math.min(1, Math.max(0, along / (distance(a, b) ** 2 || 1)));
    nearest = Math.min(nearest, distance(point, [a[0] + t * (b[0] - a[0]), a[1] + t * (b[1] - a[1])]));
  }
  return nearest;
}

export function inPolygon([x, y], corners) {
  let inside = false;
  corners.forEach(([x0, y0], i) => {
    const [x1, y1] = corners[(i + 1) % corners.length];
    if (y0 > y !== y1 > y && x < x0 + ((y - y0) * (x1 - x0)) / (y1 - y0)) inside = !inside;
  });
  return inside;
}

// Where a point goes when the rectangle `from` is moved and stretched onto `to`.
export function carry(point, from, to) {
  return point.map((value, i) => {
    const size = from[1][i] - from[0][i];
    return to[0][i] + (value - from[0][i]) * (size ? (to[1][i] - to[0][i]) / size : 1);
  });
}
