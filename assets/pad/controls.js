// Plain form controls for a notebook, from dashboard/notebook/controls.py.
import { element } from "./dom.js";

export function controls(looks, post) {
  return looks.map((look) => control(look, (value) => post({ type: "control", id: look.id, value })));
}

function control({ label, options, type, value, disabled }, report) {
  if (options) {
    const select = element("select", {}, ...options.map((option) => element("option", {}, option)));
    select.selectedIndex = value;
    select.onchange = () => report(select.selectedIndex);
    return element("label", {}, label, select);
  }
  if (type) {
    const input = element("input", { type, step: "any" });
    const property = type === "checkbox" ? "checked" : "valueAsNumber";
    input[property] = value;
    input.onchange = () => (Number.isNaN(input[property]) ? (input[property] = value) : report(input[property]));
    return element("label", {}, label, input);
  }
  const button = element("button", { type: "button" }, label);
  button.disabled = Boolean(disabled);
  button.onclick = () => report();
  return button;
}
