// The transparent canvas over the plot: ink under the pen, the selection, and the keyboard's cursor.
import { clearedContext, element } from "./dom.js";
import { deleteButtonOf, handlesOf } from "./picking.js";

export class Overlay {
  #plot;
  #context;

  constructor(plot) {
    this.#plot = plot;
    this.canvas = element("canvas", { class: "pp-overlay", tabindex: "0", role: "application" });
    this.#context = this.canvas.getContext("2d");
    plot.root.append(this.canvas);
  }

  get colours() {
    const style = getComputedStyle(this.canvas);
    const read = (name) => style.getPropertyValue(`--st-${name}-color`).trim();
    return { accent: read("primary"), paper: read("background") };
  }

  paint({ inks, shape, point, handles, cursor }) {
    const context = clearedContext(this.canvas);
    context.lineCap = "round";
    context.lineJoin = "round";
    inks.forEach((ink) => this.#ink(ink));
    if (shape) this.#selection(shape, handles);
    if (point) this.#circle(point, 10, null, this.colours.accent);
    if (cursor) this.#cross(cursor, 12, this.colours.accent, [[1, 0], [0, 1]]);
  }

  #ink({ colour, rectangle, paths = [], dots = [], closed, width = 3, opacity = 1, wash = 0.14 }) {
    const context = this.#context;
    context.save();
    context.beginPath();
    if (rectangle) {
      const [[left, top], [right, bottom]] = rectangle;
      context.rect(left, top, right - left, bottom - top);
    }
    for (const path of paths) {
      context.moveTo(...path[0]);
      path.forEach((pixel) => context.lineTo(...pixel));
      if (closed) context.closePath();
    }
    Object.assign(context, { strokeStyle: colour, fillStyle: colour, lineWidth: rectangle ? 2 : width });
    context.globalAlpha = wash;
    if (rectangle || closed) context.fill();
    context.globalAlpha = opacity;
    context.stroke();
    context.restore();
    dots.forEach((dot) => this.#circle(dot, 5, colour, this.colours.paper));
  }

  #selection(shape, handles) {
    const { accent, paper } = this.colours;
    if (shape.kind === "line") this.#ink({ colour: accent, paths: shape.paths, width: 12, opacity: 0.22 });
    if (!handles) return;
    this.#ink({ colour: accent, rectangle: shape.bounds, wash: 0 });
    handlesOf(shape).forEach(({ at }) => this.#circle(at, 9, paper, accent));
    const button = deleteButtonOf(shape, this.#plot);
    this.#circle(button, 12, accent, paper);
    this.#cross(button, 4, paper, [[1, 1], [1, -1]]);
  }

  #circle([x, y], radius, fill, stroke) {
    const context = this.#context;
    Object.assign(context, { fillStyle: fill ?? "transparent", strokeStyle: stroke, lineWidth: 2 });
    context.beginPath();
    context.arc(x, y, radius, 0, 2 * Math.PI);
    context.fill();
    context.stroke();
  }

  #cross([x, y], arm, colour, directions) {
    const paths = directions.map(([dx, dy]) => [[x - arm * dx, y - arm * dy], [x + arm * dx, y + arm * dy]]);
    this.#ink({ colour, paths, width: 2 });
  }
}
