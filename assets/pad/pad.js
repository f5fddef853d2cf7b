// The sketch pad: joins the pen to tools, the selection and the outbox.
import { element } from "./dom.js";
import { distance } from "./geometry.js";
import { draw, movePoint, reshape } from "./gestures.js";
import { KEYS, listenToPointer, listenToShortcuts, listenToSteering } from "./input.js";
import { Outbox } from "./outbox.js";
import { Overlay } from "./overlay.js";
import { HANDLE_REACH, deleteButtonOf, handleAt, inPixels, pointAt, shapeAt } from "./picking.js";
import { Toolbar } from "./toolbar.js";

const DOUBLE_CLICK = { ms: 500, pixels: 4 };
// With these gestures a click draws nothing, so one on a row shows its subject.
const PICKING = ["select", "span", "path", "box"];

export class Pad {
  #plot;
  #overlay;
  #outbox = new Outbox();
  #spec;
  #gesture = null;
  #selection = {};
  // Finished strokes stay in view until a frame that includes them has been painted.
  #wet = [];
  #painted = -1;
  #dismissed = false;
  #lastClick = null;
  #pressedAt = null; // until the pen moves, which makes it no click
  #hint = element("div", { class: "pp-hint", "aria-live": "polite" });
  #readout = element("div", { class: "pp-readout" });
  cursor = null;

  // Its keys count anywhere within `keys`.
  constructor(plot, keys = document) {
    this.#plot = plot;
    this.#overlay = new Overlay(plot);
    this.toolbar = new Toolbar({
      onTool: () => {
        this.#dismissed = true;
        this.cancel();
      },
      onSwitch: (name, value) => this.post({ type: "switch", name, value }),
    });
    const bar = element("div", { class: "pp-bar" }, this.toolbar.tools, this.toolbar.switches);
    const say = element("div", { class: "pp-say" }, this.#hint);
    this.root = element("div", { class: "pp-pad" }, bar, element("div", { class: "pp-second" }, this.toolbar.moreTools, say), plot.root);
    plot.root.append(this.#readout, this.toolbar.corner);
    plot.onPaint = ({ revision }) => {
      this.#painted = revision;
      this.#refresh();
    };
    listenToPointer(this, this.#overlay.canvas, plot);
    listenToSteering(this, this.#overlay.canvas, plot);
    listenToShortcuts(this, keys);
  }

  get pressed() {
    return this.#gesture !== null;
  }

  update(spec, send) {
    if (spec.notice !== this.#spec?.notice || spec.acknowledged !== this.#spec?.acknowledged) this.#dismissed = false;
    this.#spec = spec;
    this.#outbox.connect(spec, send);
    for (const stroke of this.#wet) if (stroke.n <= spec.acknowledged) stroke.revision ??= spec.revision;
    if (!this.#outbox.waiting && spec.selected !== (this.#selection.belief ?? null)) {
      this.#selection = { belief: spec.selected };
    }
    this.#overlay.canvas.setAttribute("aria-label", `${spec.label}. ${KEYS}`);
    this.toolbar.update(spec);
    this.root.dataset.tools = spec.usable;
    this.#refresh();
  }

  post(event) {
    const n = this.#outbox.post(event);
    this.#refresh();
    return n;
  }

  press(pixel, shift) {
    if (!this.#spec.usable) return;
    const plot = this.#plot;
    const { tool } = this.toolbar;
    const { accent } = this.#overlay.colours;
    const selecting = tool.gesture === "select";
    this.#pressedAt = PICKING.includes(tool.gesture) ? pixel : null;
    const selected = selecting && this.#selectedShape;
    const handle = selected && handleAt(pixel, selected);
    const point = (selecting || tool.name === "point") && pointAt(pixel, this.#spec.points, plot);
    if (handle) {
      this.#gesture = reshape(selected, handle, pixel, plot, accent);
    } else if (selected && distance(pixel, deleteButtonOf(selected, plot)) <= HANDLE_REACH) {
      this.deleteSelection();
    } else if (point) {
      this.#select({ point });
      this.#gesture = movePoint(point, pixel, plot, accent);
    } else if (selecting) {
      const shape = shapeAt(pixel, this.#shapes);
      this.#select({ belief: shape?.belief, part: shape?.part });
      if (shape) this.#gesture = reshape(shape, null, pixel, plot, accent);
    } else {
      this.#gesture = draw(tool, pixel, plot, { shift, value: this.toolbar.value });
    }
    this.#refresh();
  }

  drag(pixel) {
    this.#gesture?.move(pixel);
    if (this.#pressedAt && distance(pixel, this.#pressedAt) >= DOUBLE_CLICK.pixels) this.#pressedAt = null;
    this.hover(pixel);
    this.#refresh();
  }

  release() {
    const ink = this.#gesture?.ink;
    const row = this.#pressedAt && pointAt(this.#pressedAt, this.#spec.subject_rows ?? [], this.#plot);
    const event = row ? null : this.#gesture?.finish();
    this.#gesture = this.#pressedAt = null;
    if (row) this.#outbox.post({ type: "subject", at: row });
    if (event && !this.#repeats(event)) {
      if (this.#selection.point) this.#selection = {};
      this.#wet.push({ ink, n: this.#outbox.post(event) });
    }
    this.#refresh();
  }

  cancel() {
    this.#gesture = null;
    this.#refresh();
  }

  escape() {
    if (!this.pressed) this.#select({}, this.#outbox.waiting > 0 || this.#spec.escapable);
    this.#dismissed = true;
    this.cancel();
  }

  hover(pixel) {
    const units = pixel && this.#plot.toUnits(this.#plot.clamp(pixel));
    const beside = pixel && this.#plot.toUnits(this.#plot.clamp(pixel).map((value) => value + 1));
    const decimals = (i) => Math.min(20, Math.max(0, -Math.round(Math.log10(Math.abs(beside[i] - units[i])))));
    this.#readout.textContent = pixel ? units.map((value, i) => value.toFixed(decimals(i))).join(", ") : "";
    this.#overlay.canvas.style.cursor = pixel ? this.#cursorAt(pixel) : "default";
  }

  deleteSelection() {
    const shape = this.#selectedShape;
    const { point } = this.#selection;
    if (!shape && !point) return false;
    this.#selection = {};
    if (point) this.post({ type: "move_point", from: point, to: null });
    else this.post({ type: "delete", belief: shape.belief, part: shape.part });
    return true;
  }

  // The second half of a double click would add its point or interval again.
  #repeats({ type, tool, points }) {
    if (type !== "draw") return false;
    const before = this.#lastClick;
    const pixels = points.map((point) => this.#plot.toPixels(point));
    const isClick = pixels.every((pixel) => distance(pixel, pixels[0]) < DOUBLE_CLICK.pixels);
    this.#lastClick = isClick ? { tool, pixel: pixels[0], time: performance.now() } : null;
    if (!isClick || before?.tool !== tool) return false;
    return performance.now() - before.time < DOUBLE_CLICK.ms && distance(before.pixel, pixels[0]) < DOUBLE_CLICK.pixels;
  }

  get #shapes() {
    return this.#plot.ready ? this.#spec.shapes.map((shape) => inPixels(shape, this.#plot)) : [];
  }

  get #selectedShape() {
    const own = this.#shapes.filter((shape) => shape.belief === this.#selection.belief);
    return own.find((shape) => shape.part === this.#selection.part) ?? own.at(-1);
  }

  #select(selection, always = false) {
    const belief = selection.belief ?? null;
    const changed = belief !== (this.#selection.belief ?? null);
    this.#selection = selection;
    if (changed || always) this.post({ type: "select", belief });
  }

  #cursorAt(pixel) {
    if (this.toolbar.tool.gesture !== "select") return "crosshair";
    const selected = this.#selectedShape;
    const handle = selected && handleAt(pixel, selected);
    if (handle) return handle.sides[1] === null ? "ew-resize" : "grab";
    return pointAt(pixel, this.#spec.points, this.#plot) || shapeAt(pixel, this.#shapes) ? "move" : "default";
  }

  #refresh() {
    const { notice, remark, sentence } = this.#spec;
    const refused = Boolean(notice) && !this.#dismissed;
    const usual = this.cursor ? KEYS : (sentence ?? (this.#spec.usable ? this.toolbar.hint : ""));
    const hint = (!this.#dismissed && (notice || remark)) || usual;
    if (this.#hint.textContent !== hint) this.#hint.textContent = hint;
    this.#hint.classList.toggle("pp-refused", refused);
    this.#hint.classList.toggle("pp-sentence", hint === sentence);
    this.root.dataset.waiting = this.#outbox.waiting;
    if (!this.#plot.ready) return;
    this.#wet = this.#wet.filter((stroke) => !(stroke.revision <= this.#painted));
    const inks = [...this.#wet, this.#gesture].filter(Boolean).map(({ ink }) => ink);
    const { point } = this.#selection;
    this.#overlay.paint({
      inks,
      shape: inks.length ? null : this.#selectedShape,
      point: point && this.#plot.toPixels(point),
      handles: this.toolbar.tool.gesture === "select",
      cursor: this.cursor,
    });
  }
}
