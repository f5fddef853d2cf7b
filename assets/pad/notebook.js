// One view of a pad in a notebook: the page's surfaces, with cards around them. See src/priorpad/widget.py.
import { controls, fillSlots, line } from "./controls.js";
import { Dial } from "./dial.js";
import { element } from "./dom.js";
import { listenToUndo } from "./input.js";
import { Kernel } from "./kernel.js";
import { Pad } from "./pad.js";
import { Plot } from "./plot.js";

const SILENT = "no answer from the kernel: it is busy, or has stopped. If it has stopped, run this cell again.";

const slot = (name) => element("div", { "data-slot": name });

class View {
  #send;
  #still;
  #hider = element("style");
  #silent = false;
  #surfaces = new Map();
  #built = {};
  #texts = {};
  #parts = Object.fromEntries(["buttons", "slice", "stage", "dial", "cards", "model"].map((name) => [name, element("div", { class: `pp-${name}` })]));
  #title = element("summary");
  #drawer = element("details", { hidden: "" }, this.#title, this.#parts.model);
  #code = element("textarea", { class: "pp-code", readonly: "", rows: 12, hidden: "", "aria-label": "The scene as Python" });
  id = Math.random().toString(36).slice(2);

  constructor(send, still) {
    this.#send = send;
    this.#still = still;
    const { buttons, slice, stage, dial, cards } = this.#parts;
    // Jupyter leaves the mathematics of such an element alone.
    const attributes = { class: "pp-notebook tex2jax_ignore mathjax_ignore", tabindex: "-1" };
    const status = element("div", { class: "pp-line" }, slot("status"), buttons);
    const texts = ["epsilon", "estimates", "answers"].map(slot);
    this.root = element("div", attributes, this.#hider, slice, stage, status, slot("findings"), dial, ...texts, cards, this.#drawer, this.#code);
    listenToUndo((event) => this.#post(event), this.root);
    this.setSilent(false);
  }

  // Without its kernel the pad vouches for nothing, and offers the code of the output that lasts.
  setSilent(silent) {
    this.#silent = silent;
    this.root.dataset.silent = silent;
    this.#hider.textContent = `.${this.#still}${silent ? " > :not(details)" : ""} { display: none; }`;
    this.#say();
  }

  #say() {
    const texts = this.#silent ? { ...this.#texts, status: [[SILENT, "status bad", ""]] } : this.#texts;
    fillSlots(this.root, texts, (event) => this.#post(event));
  }

  async receive({ spec, texts, ...frames }) {
    if (spec) this.#update(spec);
    await Promise.all(Object.entries(frames).map(([key, frame]) => this.#surfaces.get(key)?.plot.showOrSay(frame)));
    this.#texts = texts ?? this.#texts;
    this.#say();
  }

  #post(event) {
    [...this.#surfaces.values()].find(({ handler }) => handler instanceof Pad && handler.root.isConnected)?.handler.post(event);
  }

  #update({ surfaces, buttons, slice, cards, model, code, answered }) {
    for (const [key, { handler }] of this.#surfaces) if (!(key in surfaces)) handler.root.remove();
    for (const [key, given] of Object.entries(surfaces)) {
      const token = `${this.id} ${key}`;
      const [acknowledged, attempt] = answered[token] ?? [0, 0];
      const { plot, handler } = this.#surface(key, given.dial);
      plot.configure(given);
      handler.update({ ...given, key, token, acknowledged, attempt }, (outbox) => this.#send({ type: "outbox", outbox }));
    }
    const drawn = (looks) => controls(looks, (event) => this.#post(event));
    this.#rebuild("buttons", buttons, drawn);
    this.#rebuild("slice", slice, drawn);
    this.#rebuild("cards", cards, (all) =>
      all.map((card) => {
        const lines = card.lines.map((each) => line(each));
        return element("div", { class: "pp-card" }, ...lines, slot(`holds-${card.index}`), element("div", {}, ...drawn(card.controls)));
      }),
    );
    this.#showModel(model, drawn);
    this.#showCode(code);
  }

  // Text that was refused stays in its field, to be mended.
  #showModel(model, drawn) {
    this.#drawer.hidden = !model;
    if (!model) return;
    const fields = () => [...this.#parts.model.querySelectorAll("input[type=text]")];
    const key = (field) => `${field.ariaLabel} ${field.dataset.given}`;
    const typed = new Map(fields().map((field) => [key(field), field.value]));
    this.#title.textContent = model.title;
    this.#rebuild("model", model.items, drawn);
    for (const field of fields()) field.value = typed.get(key(field)) ?? field.value;
  }

  #surface(key, isDial) {
    if (!this.#surfaces.has(key)) {
      const plot = new Plot(key);
      this.#surfaces.set(key, { plot, handler: isDial ? new Dial(plot) : new Pad(plot, this.root) });
    }
    const found = this.#surfaces.get(key);
    if (!found.handler.root.parentNode) this.#parts[isDial ? "dial" : "stage"].append(found.handler.root);
    return found;
  }

  // Only what has changed, so that a field keeps its focus.
  #rebuild(name, spec, build) {
    if (this.#built[name] === JSON.stringify(spec)) return;
    this.#built[name] = JSON.stringify(spec);
    this.#parts[name].replaceChildren(...build(spec));
  }

  #showCode(code) {
    const opens = this.#code.hidden && code !== null;
    this.#code.hidden = code === null;
    if (this.#code.value !== (code ?? "")) this.#code.value = code ?? "";
    if (opens) this.#code.select();
  }
}

// Jupyter's plain keys, which would cut or delete the cell, are kept from it. Ctrl+S and the like are not.
function shareKeys(root, signal) {
  const decide = (event) => {
    const theirs = (event.ctrlKey || event.metaKey) && !["z", "y"].includes(event.key?.toLowerCase());
    root.toggleAttribute("data-lm-suppress-shortcuts", !theirs);
  };
  window.addEventListener("keydown", decide, { capture: true, signal });
}

export function show(model, parent, still) {
  const closing = new AbortController();
  const view = new View((message) => kernel.send(message), still);
  let painting = Promise.resolve();
  const paint = (frames) => {
    painting = painting.then(() => view.receive(JSON.parse(frames))).catch(reportError).then(() => kernel.send({ type: "painted" }));
  };
  const kernel = new Kernel(model, view.root, { onFrames: paint, onSilence: (silent) => view.setSilent(silent) });
  shareKeys(view.root, closing.signal);
  parent.append(view.root);
  const dark = document.body.dataset.jpThemeLight === "false" || document.body.matches(".vscode-dark, .dark");
  view.root.dataset.dark = dark;
  kernel.send({ type: "shown", view: view.id, dark });
  return () => {
    closing.abort();
    kernel.close();
    kernel.send({ type: "gone", view: view.id });
  };
}
