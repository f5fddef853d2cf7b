// A small plot with handles to drag sideways, one in each row. It reports while the pen moves,
// but only ever has one event under way, so a slow server skips places and nothing queues.
import { KEYS, listenToPointer, listenToSteering } from "./input.js";
import { Outbox } from "./outbox.js";
import { Overlay } from "./overlay.js";

const SIDEWAYS = 16;

export class Dial {
  #plot;
  #overlay;
  #outbox = new Outbox();
  #spec;
  #drags = 0;
  #row = null;
  #pen = null;
  #unsent = null;
  #undecided = null; // where a finger came down that may yet turn out to be scrolling
  cursor = null;

  constructor(plot) {
    this.#plot = plot;
    this.#overlay = new Overlay(plot);
    Object.assign(this.#overlay.canvas.style, { cursor: "ew-resize", touchAction: "pan-y pinch-zoom" });
    this.root = plot.root;
    listenToPointer(this, this.#overlay.canvas, plot);
    listenToSteering(this, this.#overlay.canvas, plot);
  }

  get pressed() {
    return this.#row !== null;
  }

  update(spec, send) {
    this.#spec = spec;
    this.#outbox.connect(spec, send);
    this.#overlay.canvas.setAttribute("aria-label", `${spec.label}. ${KEYS}`);
    this.#report();
  }

  press(pixel, _shift, byFinger) {
    this.#drags++;
    this.#row = pixel[1];
    this.#undecided = byFinger ? pixel[0] : null;
    this.drag(pixel);
  }

  drag([x]) {
    if (Math.abs(x - (this.#undecided ?? x)) > SIDEWAYS) this.#undecided = null;
    if (this.pressed && this.#undecided === null && x !== this.#pen?.[0]) {
      this.#pen = [x, this.#row];
      const { key } = this.#spec;
      this.#unsent = { type: "dial", dial: key, at: this.#plot.toUnits(this.#pen), drag: `${key} ${this.#drags}` };
    }
    this.#report();
  }

  release() {
    const tapped = this.#undecided;
    this.#undecided = null;
    if (tapped !== null) this.drag([tapped]);
    this.#row = null;
    this.#pen = null;
    // The next drag must not take the place of this one's end.
    this.#report(true);
  }

  cancel() {
    this.#undecided = null;
    this.release();
  }

  hover() {}

  #report(atOnce = false) {
    if (this.#unsent && (atOnce || !this.#outbox.waiting)) {
      this.#outbox.post(this.#unsent);
      this.#unsent = null;
    }
    this.root.dataset.waiting = this.#outbox.waiting;
    const inks = this.#pen ? [{ colour: this.#overlay.colours.accent, dots: [this.#pen] }] : [];
    this.#overlay.paint({ inks, cursor: this.cursor });
  }
}
