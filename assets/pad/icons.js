// One path for each tool, on a 20 by 20 grid.
const PATHS = {
  select: "M5 3l11 7-5 1.5-2.5 5z",
  rises: "M3 16L16 5M10 5h6v6",
  falls: "M3 4l13 11M10 15h6V9",
  flat: "M3 10h14M3 6v8M17 6v8",
  curve: "M2 15C6 0 9 6 11 11s5 3 7-6",
  point: "M7 10a3 3 0 1 0 6 0a3 3 0 1 0-6 0M10 9v2M9 10h2",
  erase: "M7 16l-4-4 8-8 6 6-6 6zM7 8l6 6M11 16h6",
  arrow: "M3 16C5 9 9 6 16 6M12 2l4 4-4 4",
  level: "M2 9c5-6 11 2 16-4M2 16c5-6 11 2 16-4",
  box: "M3 4h14v12H3z",
  lasso: "M6 13C0 10 3 3 10 3s10 8 2 10c-3 1-6-1-6 1s2 2 1 4",
  push: "M3 14a2 2 0 1 0 4 0a2 2 0 1 0-4 0M7 12l9-7M11 4l5 1-1 5",
  range: "M3 5h14M3 15h14M5 11c3-4 6 3 10-2",
  interval: "M10 4v12M6 4h8M6 16h8",
  near: "M2 11C7 1 11 13 18 4M2 17C7 7 11 19 18 10",
  convex: "M3 4c2 16 12 16 14 0",
  concave: "M3 16C5 0 15 0 17 16",
  seed: "M3 8a5 5 0 1 0 10 0a5 5 0 1 0-10 0M12 12l5 5",
  span: "M6 4H3v12h3M14 4h3v12h-3",
  class0: "M5 10a5 5 0 1 0 10 0a5 5 0 1 0-10 0",
  class1: "M10 4l6 11H4z",
};

export function icon(name, colour) {
  const create = (tag) => document.createElementNS("http://www.w3.org/2000/svg", tag);
  const svg = create("svg");
  const path = create("path");
  svg.setAttribute("viewBox", "0 0 20 20");
  svg.setAttribute("aria-hidden", "true");
  svg.style.stroke = colour;
  svg.style.fill = name.startsWith("class") ? colour : "none";
  path.setAttribute("d", PATHS[name]);
  svg.append(path);
  return svg;
}
