// A plot with no pen. It only tells the server which theme to draw in, and when to start again.
import { Outbox } from "./outbox.js";
import { Overlay } from "./overlay.js";

export const THEME_CHECK_MS = 1000;

export class Watcher {
  #outbox = new Outbox();
  #overlay;
  #spec;

  constructor(plot) {
    this.root = plot.root;
    this.#overlay = new Overlay(plot);
    this.#overlay.canvas.hidden = true;
    setInterval(() => this.#reportTheme(), THEME_CHECK_MS);
  }

  update(spec, send) {
    this.#spec = spec;
    this.#outbox.connect(spec, send);
    this.#reportTheme();
  }

  post(event) {
    this.#outbox.post(event);
  }

  #reportTheme() {
    const { dark } = this.#overlay;
    if (this.root.isConnected && !this.#outbox.waiting && dark !== this.#spec.dark) this.post({ type: "theme", dark });
  }
}
