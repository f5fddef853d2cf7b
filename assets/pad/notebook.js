// One view of a pad in a notebook: the page's surfaces, with cards around them. See src/priorpad/widget.py.
import { controls } from "./controls.js";
import { Dial } from "./dial.js";
import { element } from "./dom.js";
import { listenToUndo } from "./input.js";
import { Pad } from "./pad.js";
import { Plot } from "./plot.js";
import { fillSlots } from "./slots.js";

const slot = (name) => element("div", { "data-slot": name });

class View {
  #model;
  #surfaces = new Map();
  #built = {};
  #texts = {};
  #parts = Object.fromEntries(["buttons", "slice", "stage", "dial", "cards"].map((name) => [name, element("div", { class: `pp-${name}` })]));
  #code = element("textarea", { class: "pp-code", readonly: "", rows: 12, hidden: "", "aria-label": "The scene as Python" });
  id = Math.random().toString(36).slice(2);

  constructor(model, still) {
    this.#model = model;
    const { buttons, slice, stage, dial, cards } = this.#parts;
    // Jupyter leaves the keys and the mathematics of such an element alone.
    const attributes = { class: "pp-notebook tex2jax_ignore mathjax_ignore", tabindex: "-1", "data-lm-suppress-shortcuts": "true" };
    const line = element("div", { class: "pp-line" }, slot("status"), buttons);
    const texts = ["warnings", "epsilon", "estimates", "answers"].map(slot);
    const hider = element("style", {}, `.${still} { display: none; }`);
    this.root = element("div", attributes, hider, slice, stage, line, dial, ...texts, cards, this.#code);
    listenToUndo((event) => this.#post(event), this.root);
  }

  async receive({ spec, texts, ...frames }) {
    if (spec) this.#update(spec);
    await Promise.all(Object.entries(frames).map(([key, frame]) => this.#surfaces.get(key)?.plot.showOrSay(frame)));
    this.#texts = texts ?? this.#texts;
    fillSlots(this.root, this.#texts);
  }

  #post(event) {
    [...this.#surfaces.values()].find(({ handler }) => handler instanceof Pad && handler.root.isConnected)?.handler.post(event);
  }

  #update({ surfaces, buttons, slice, cards, code, answered }) {
    for (const [key, { handler }] of this.#surfaces) if (!(key in surfaces)) handler.root.remove();
    for (const [key, given] of Object.entries(surfaces)) {
      const token = `${this.id} ${key}`;
      const [acknowledged, attempt] = answered[token] ?? [0, 0];
      const { plot, handler } = this.#surface(key, given.dial);
      plot.configure(given);
      handler.update({ ...given, key, token, acknowledged, attempt }, (outbox) => this.#model.send({ type: "outbox", outbox }));
    }
    const drawn = (looks) => controls(looks, (event) => this.#post(event));
    this.#rebuild("buttons", buttons, drawn);
    this.#rebuild("slice", slice, drawn);
    this.#rebuild("cards", cards, (all) =>
      all.map((card, index) => {
        const claim = element("div", { class: card.selected ? "pp-claim pp-selected" : "pp-claim" }, card.claim);
        return element("div", { class: "pp-card" }, claim, slot(`holds-${index}`), element("div", {}, ...drawn(card.controls)));
      }),
    );
    this.#showCode(code);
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

export function show(model, parent, still) {
  const view = new View(model, still);
  let painting = Promise.resolve();
  const listen = ({ frames }) => {
    if (!frames) return;
    painting = painting.then(() => view.receive(JSON.parse(frames))).catch(reportError).then(() => model.send({ type: "painted" }));
  };
  model.on("msg:custom", listen);
  parent.append(view.root);
  const dark = document.body.dataset.jpThemeLight === "false" || document.body.classList.contains("vscode-dark");
  view.root.dataset.dark = dark;
  model.send({ type: "shown", view: view.id, dark });
  return () => {
    model.off("msg:custom", listen);
    model.send({ type: "gone", view: view.id });
  };
}
