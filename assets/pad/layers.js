// Draws that are still moving, on a canvas beneath Plotly's axes. A full redraw by Plotly is far slower.
import { clearedContext, element } from "./dom.js";

const DASHES = { dash: [3, 3], dot: [1, 1.5], dashdot: [3, 1, 1, 1] };

export class Layers {
  canvas = element("canvas", { class: "pp-layers" });
  traces = [];
  #context = this.canvas.getContext("2d");
  #cells = element("canvas");

  // `layout` is Plotly's private one, with the axes that it has drawn.
  paint(traces, layout) {
    this.traces = traces.map((trace) => ({ ...trace, x: numbers(trace.x), y: numbers(trace.y), z: rows(trace.z) }));
    const context = clearedContext(this.canvas);
    for (const trace of this.traces) {
      const [across, up] = ["x", "y"].map((letter) => layout[(trace[`${letter}axis`] ?? letter).replace(letter, `${letter}axis`)]);
      if (!across?.d2p || !up?.d2p) continue;
      context.save();
      context.beginPath();
      context.rect(across._offset, up._offset, across._length, up._length);
      context.clip();
      context.translate(across._offset, up._offset);
      context.globalAlpha = trace.opacity;
      if (trace.z) this.#map(trace, across, up);
      else if (trace.mode === "markers") this.#dots(trace, across, up);
      else this.#lines(trace, across, up);
      context.restore();
    }
  }

  #lines({ x, y, line, fill, fillcolor }, across, up) {
    const context = this.#context;
    Object.assign(context, { strokeStyle: line.color, fillStyle: fillcolor, lineWidth: line.width, lineJoin: "bevel" });
    context.setLineDash((DASHES[line.dash] ?? []).map((length) => length * Math.max(3, line.width)));
    // A path for each piece: one that crosses itself is far slower to fill in.
    context.beginPath();
    for (let i = 0; i <= x.length; i++) {
      if (Number.isFinite(x[i] + y[i])) {
        context.lineTo(across.c2p(x[i], true), up.c2p(y[i], true));
        continue;
      }
      if (fill) context.fill();
      if (line.width) context.stroke();
      context.beginPath();
    }
  }

  #dots({ x, y, marker }, across, up) {
    const context = this.#context;
    context.fillStyle = marker.color;
    for (let i = 0; i < x.length; i++) {
      context.beginPath();
      context.arc(across.c2p(x[i], true), up.c2p(y[i], true), marker.size / 2, 0, 2 * Math.PI);
      context.fill();
    }
  }

  #map({ x, y, z, zmin, zmax, colorscale }, across, up) {
    const width = z[0].length;
    const height = z.length;
    const image = new ImageData(width, height);
    const stops = colorscale.map(([, hex]) => [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16)));
    z.forEach((row, j) =>
      row.forEach((value, i) => {
        if (Number.isNaN(value)) return;
        const place = Math.min(Math.max((value - zmin) / (zmax - zmin), 0), 0.9999) * (stops.length - 1);
        const below = Math.floor(place);
        const share = place % 1;
        const at = 4 * ((height - 1 - j) * width + i);
        for (let c = 0; c < 3; c++) image.data[at + c] = stops[below][c] * (1 - share) + stops[below + 1][c] * share;
        image.data[at + 3] = 255;
      }),
    );
    Object.assign(this.#cells, { width, height }).getContext("2d").putImageData(image, 0, 0);
    const [left, right] = edges(across, x, width);
    const [bottom, top] = edges(up, y, height);
    this.#context.drawImage(this.#cells, left, top, right - left, bottom - top);
  }
}

// What Plotly needs of a live trace for the legend and the colour bar.
export function placeholder({ x, y, z, opacity, ...rest }) {
  return z ? { ...rest, z: [[0]], x: [1], y: [1] } : { ...rest, x: [null], y: [null] };
}

function edges(axis, centres, count) {
  const [first, last] = (centres ? [centres[0], centres.at(-1)] : [0, count - 1]).map((value) => axis.c2p(value));
  const half = (last - first) / (count - 1) / 2;
  return [first - half, last + half];
}

function numbers(array) {
  if (!array?.bdata) return array && Array.from(array);
  const bytes = Uint8Array.fromBase64?.(array.bdata) ?? Uint8Array.from(atob(array.bdata), (letter) => letter.charCodeAt(0));
  return new (array.dtype === "f4" ? Float32Array : Float64Array)(bytes.buffer);
}

function rows(array) {
  if (!array) return array;
  const flat = numbers(array);
  const [height, width] = array.shape.split(",").map(Number);
  return Array.from({ length: height }, (_, j) => flat.subarray(j * width, (j + 1) * width));
}
