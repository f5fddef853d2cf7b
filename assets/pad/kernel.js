// The line to a notebook's kernel. No host tells a widget that its kernel has ended, so it is asked.
const ASK_MS = 5000;
const SILENT_MS = 4000;

export class Kernel {
  #model;
  #listen;
  #onSilence;
  #asking;
  #waiting = null;
  #seen = false;
  #watcher = new IntersectionObserver((entries) => (this.#seen = entries.at(-1).isIntersecting));

  constructor(model, root, { onFrames, onSilence }) {
    this.#model = model;
    this.#onSilence = onSilence;
    this.#listen = ({ frames }) => {
      if (this.#waiting !== null) onSilence(false);
      clearTimeout(this.#waiting);
      this.#waiting = null;
      if (frames) onFrames(frames);
    };
    model.on("msg:custom", this.#listen);
    this.#watcher.observe(root);
    // Only while someone can see the pad, so that a server may still end a kernel that is idle.
    this.#asking = setInterval(() => this.#seen && !document.hidden && this.#waiting === null && this.send({ type: "ping" }), ASK_MS);
  }

  send(message) {
    if (message.type === "ping" || message.type === "outbox") this.#waiting ??= setTimeout(() => this.#onSilence(true), SILENT_MS);
    try {
      this.#model.send(message);
    } catch {
      this.#waiting ??= setTimeout(() => this.#onSilence(true));
    }
  }

  close() {
    clearInterval(this.#asking);
    clearTimeout(this.#waiting);
    this.#watcher.disconnect();
    this.#model.off("msg:custom", this.#listen);
  }
}
