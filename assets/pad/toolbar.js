// The tools, which switch in the browser alone, and the view switches, which the server answers.
import { element } from "./dom.js";
import { icon } from "./icons.js";

export class Toolbar {
  #tools = [];
  #name;
  #built = {};
  #controls = [];
  #input;
  #onTool;
  #onSwitch;

  constructor({ onTool, onSwitch }) {
    this.#onTool = onTool;
    this.#onSwitch = onSwitch;
    this.tools = element("div", { class: "pp-group", role: "toolbar", "aria-label": "Tools" });
    this.moreTools = element("div", { class: "pp-group", role: "toolbar", "aria-label": "Tools for values and bends" });
    this.switches = element("div", { class: "pp-switches" });
    this.corner = element("div", { class: "pp-corner" });
  }

  // At first the one after "select", so that the first drag draws.
  get tool() {
    return this.#tools.find((tool) => tool.name === this.#name) ?? this.#tools[1] ?? this.#tools[0];
  }

  get hint() {
    const { hint, keys = "" } = this.tool;
    return matchMedia("(pointer: coarse)").matches ? hint.replace(/\bClick\b/, "Tap") : `${hint} ${keys}`.trim();
  }

  get value() {
    return Number.isFinite(this.#input?.valueAsNumber) ? this.#input.valueAsNumber : null;
  }

  update({ tools, switches }) {
    this.#tools = tools;
    if (this.#changed("tools", tools)) {
      this.#input = undefined;
      const controls = (row) => tools.filter((tool) => (tool.row ?? 1) === row).flatMap((tool) => this.#toolControls(tool));
      this.tools.replaceChildren(...controls(1));
      this.moreTools.replaceChildren(...controls(2));
      this.#markTool();
    }
    if (this.#changed("switches", switches.map(({ name, options }) => [name, options]))) {
      this.#controls = switches.map((choice) => this.#switchControl(choice));
      this.switches.replaceChildren(...this.#controls.filter((_, index) => !switches[index].corner));
      this.corner.replaceChildren(...this.#controls.filter((_, index) => switches[index].corner));
    }
    switches.forEach(({ value, unavailable = {} }, index) => {
      for (const button of this.#controls[index].children) {
        button.setAttribute("aria-pressed", button.textContent === value);
        button.disabled = button.textContent in unavailable;
        button.title = unavailable[button.textContent] ?? this.#controls[index].title;
      }
    });
  }

  chooseByKey(key) {
    const tool = this.#tools.find((candidate) => candidate.key === key);
    if (tool) this.#choose(tool);
    return Boolean(tool);
  }

  #changed(part, spec) {
    const before = this.#built[part];
    this.#built[part] = JSON.stringify(spec);
    return before !== this.#built[part];
  }

  #choose(tool) {
    this.#name = tool.name;
    this.#markTool();
    this.#onTool();
  }

  #markTool() {
    for (const button of [this.tools, this.moreTools].flatMap((group) => [...group.querySelectorAll("button")])) {
      button.setAttribute("aria-pressed", button.dataset.tool === this.tool.name);
    }
  }

  #toolControls(tool) {
    const button = element(
      "button",
      { type: "button", "data-tool": tool.name, title: tool.hint, "aria-keyshortcuts": tool.key },
      icon(tool.name, tool.colour),
      element("span", {}, tool.label),
      element("kbd", { "aria-hidden": "true" }, tool.key.toUpperCase()),
    );
    button.onclick = () => this.#choose(tool);
    if (!tool.value) return [button];
    const label = `Value of ${tool.value.label} for new points`;
    this.#input = element("input", { type: "number", step: "any", value: tool.value.start, title: label });
    this.#input.setAttribute("aria-label", label);
    this.#input.onfocus = () => this.#choose(tool);
    return [button, this.#input];
  }

  #switchControl({ name, label, options, tip }) {
    const buttons = options.map((value) => {
      const button = element("button", { type: "button", "data-option": value }, value);
      button.onclick = () => this.#onSwitch(name, value);
      return button;
    });
    return element("div", { class: "pp-group", role: "group", "aria-label": label, title: tip }, ...buttons);
  }
}
