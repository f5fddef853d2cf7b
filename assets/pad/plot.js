// A Plotly figure that always draws the newest frame, and the way between its pixels and its units.
import { element } from "./dom.js";
import { fitted, withRoomForLegend } from "./fitting.js";
import { Layers, placeholder } from "./layers.js";

const CONFIG = { staticPlot: true, displayModeBar: false, showSendToCloud: false, typesetMath: false };

// Below its break, a log axis that holds 0 shows stand-ins. See dashboard/plots/renderers/broken_axes.py.
const toStandIn = (value, knee) => (knee && value < knee ? knee * Math.exp(value / knee - 1) : value);
const fromStandIn = (value, knee) => (knee && value < knee ? knee * (Math.log(value / knee) + 1) : value);

export class Plot {
  #frame;
  #drawn = {};
  #awaited;
  #layers = new Layers();
  onPaint = () => {};

  constructor(key) {
    this.graph = element("div", { class: "pp-graph", role: "img" });
    this.root = element("div", { class: "pp-plot", "data-surface": key }, this.#layers.canvas, this.graph);
    this.root.plot = this;
    new ResizeObserver(() => this.#frame && this.show(this.#frame)).observe(this.root);
  }

  configure({ label, height, awaited }) {
    this.graph.setAttribute("aria-label", label);
    if (height) this.root.style.height = `${height}px`;
    this.#awaited = awaited;
    this.#veilIfOld();
  }

  // The tabs share one plot, whose last picture may be of rows that have been hidden since.
  #veilIfOld() {
    const { tab, revision } = this.root.dataset;
    const awaited = this.#awaited;
    this.root.classList.toggle("pp-veiled", Boolean(awaited) && (tab !== awaited.tab || Number(revision) < awaited.revision));
  }

  async showOrSay(frame) {
    this.root.dataset.fault = frame.fault ?? "";
    try {
      if (!frame.fault) await this.show(frame);
    } catch (error) {
      this.root.dataset.fault = "This browser could not draw the plot.";
      reportError(error);
    }
  }

  async show(frame) {
    this.#frame = frame;
    const Plotly = await window.priorpadPlotly; // see dashboard/server/static_files.py, and loader.js
    if (frame !== this.#frame || !this.root.clientWidth) return;
    const { data, layout } = fitted(frame.figure, this.root);
    const marks = frame.marks ?? {};
    const sized = { ...withRoomForLegend(data, layout, this.root.clientWidth), width: this.root.clientWidth, height: this.root.clientHeight };
    const moving = frame.moving ? data.filter((trace) => trace.live) : [];
    // A trace with no uid would inherit that of the one before it in its place, and be hidden as a live one.
    const still = data.map((trace, i) => ({ ...(trace.live && frame.moving ? placeholder(trace) : trace), uid: `${trace.live ? "live" : "still"}${i}` }));
    const axes = JSON.stringify(Object.entries(sized).filter(([name]) => /axis|margin|width|height/.test(name)));
    const axesHold = axes === this.#drawn.axes;
    const picture = JSON.stringify([still, sized]);
    // On the same axes the draws need not wait for a new belief's marks.
    if (moving.length && axesHold) await this.#paint(moving, marks);
    if (frame !== this.#frame) return;
    const changed = picture !== this.#drawn.picture || String(marks.revision) !== this.root.dataset.revision;
    if (changed) await Plotly.react(this.graph, still, sized, CONFIG);
    this.#drawn = { axes, picture };
    Object.assign(this.root.dataset, marks);
    this.#veilIfOld();
    if (changed) this.onPaint(marks);
    if (!moving.length || !axesHold) await this.#paint(moving, marks);
  }

  // The numbers on the screen.
  get traces() {
    return [...this.#layers.traces, ...this.graph._fullData];
  }

  // A hidden tab has no animation frames, and so asks the server for nothing.
  async #paint(moving, marks) {
    if (moving.length || this.#layers.traces.length) this.#layers.paint(moving, this.graph._fullLayout);
    this.root.classList.toggle("pp-moving", moving.length > 0);
    await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    this.root.dispatchEvent(new CustomEvent("painted", { detail: marks }));
  }

  // Everything below reads Plotly's private axis objects, which is why its version is bounded.
  get #axes() {
    const { xaxis, yaxis } = this.graph._fullLayout;
    return [xaxis, yaxis];
  }

  get #breaks() {
    return this.graph.layout.meta?.linearBelow ?? [];
  }

  get ready() {
    return Boolean(this.graph._fullLayout?.xaxis?.p2d);
  }

  // The main axes' rectangle, as two corners in pixels.
  get bounds() {
    return [this.#axes.map((axis) => axis._offset), this.#axes.map((axis) => axis._offset + axis._length)];
  }

  toPixels(point) {
    return this.#axes.map((axis, i) => axis._offset + axis.d2p(toStandIn(point[i], this.#breaks[i])));
  }

  toUnits(pixel) {
    return this.#axes.map((axis, i) => fromStandIn(axis.p2d(pixel[i] - axis._offset), this.#breaks[i]));
  }

  clamp(pixel) {
    const [low, high] = this.bounds;
    return pixel.map((value, i) => Math.min(high[i], Math.max(low[i], value)));
  }
}
