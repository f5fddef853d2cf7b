// A Plotly figure that always draws the newest frame, and the way between its pixels and its units.
import { element } from "./dom.js";

const CONFIG = { staticPlot: true, displayModeBar: false, showSendToCloud: false, typesetMath: false };
let loading;

// Streamlit's own charts may put another Plotly on the window later, so hold on to this one.
function loadPlotly(url) {
  loading ??= new Promise((resolve, reject) => {
    const script = element("script", { src: url });
    script.onload = () => resolve(window.Plotly);
    script.onerror = () => {
      loading = undefined;
      reject(new Error(`Could not load ${url}`));
    };
    document.head.append(script);
  });
  return loading;
}

export class Plot {
  #url;
  #frame;
  #dirty = false;
  #drawing = false;
  onPaint = () => {};

  constructor(key, plotlyUrl) {
    this.#url = plotlyUrl;
    this.graph = element("div", { class: "pp-graph", role: "img" });
    this.root = element("div", { class: "pp-plot", "data-surface": key }, this.graph);
    new ResizeObserver(() => this.#redraw()).observe(this.root);
    loadPlotly(plotlyUrl);
  }

  configure({ label, height }) {
    this.graph.setAttribute("aria-label", label);
    if (height) this.root.style.height = `${height}px`;
  }

  show(frame) {
    if (frame === this.#frame) return;
    this.#frame = frame;
    this.#redraw();
  }

  async #redraw() {
    this.#dirty = true;
    if (this.#drawing) return;
    this.#drawing = true;
    try {
      const Plotly = await loadPlotly(this.#url);
      while (this.#dirty && this.#frame && this.root.clientWidth) {
        this.#dirty = false;
        const { figure, marks } = JSON.parse(this.#frame);
        const size = { width: this.root.clientWidth, height: this.root.clientHeight };
        await Plotly.react(this.graph, figure.data, { ...figure.layout, ...size }, CONFIG);
        Object.assign(this.root.dataset, marks);
        this.onPaint(marks);
        await new Promise(requestAnimationFrame);
      }
    } finally {
      this.#drawing = false;
    }
  }

  // Everything below reads Plotly's private axis objects, which is why its version is bounded.
  get #axes() {
    const { xaxis, yaxis } = this.graph._fullLayout;
    return [xaxis, yaxis];
  }

  get ready() {
    return Boolean(this.graph._fullLayout?.xaxis?.p2d);
  }

  // The main axes' rectangle, as two corners in pixels.
  get bounds() {
    return [this.#axes.map((axis) => axis._offset), this.#axes.map((axis) => axis._offset + axis._length)];
  }

  toPixels(point) {
    return this.#axes.map((axis, i) => axis._offset + axis.d2p(point[i]));
  }

  toUnits(pixel) {
    return this.#axes.map((axis, i) => axis.p2d(pixel[i] - axis._offset));
  }

  clamp(pixel) {
    const [low, high] = this.bounds;
    return pixel.map((value, i) => Math.min(high[i], Math.max(low[i], value)));
  }
}
