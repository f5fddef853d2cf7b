// The controls and lines of dashboard/session/ as plain elements: all of a notebook's, and the page's live text.
import { element } from "./dom.js";

const filled = new WeakMap();

export function controls(looks, post) {
  return looks.map((look) => control(look, (value) => post({ type: "control", id: look.id, value })));
}

function control({ kind, label, short, tip, options, value, disabled }, report) {
  const attributes = { "aria-label": label, title: tip, ...(disabled && { disabled: "" }) };
  if (kind === "button") {
    return Object.assign(element("button", { type: "button", ...attributes }, short ?? label), { onclick: () => report() });
  }
  let field;
  if (options.length) {
    field = element("select", attributes, ...options.map((option) => element("option", {}, option)));
    field.selectedIndex = options.indexOf(value);
    field.onchange = () => report(options[field.selectedIndex]);
  } else {
    field = element("input", { type: kind === "toggle" ? "checkbox" : "number", step: "any", ...attributes });
    const property = kind === "toggle" ? "checked" : "valueAsNumber";
    field[property] = value;
    field.onchange = () => (Number.isNaN(field[property]) ? (field[property] = value) : report(field[property]));
  }
  return element("label", {}, short ?? label, field);
}

// A finding's line may have the button of its remedy.
export function line([text, style, tip, remedy], post) {
  const attributes = { class: style.replaceAll(/\S+/g, "pp-$&"), title: tip };
  if (!remedy) return element("div", attributes, text);
  const button = element("button", { type: "button", class: "pp-remedy", title: "Make this change, and run again. Undo takes it back." }, remedy[0]);
  button.onclick = () => post({ type: "remedy", key: remedy[1] });
  return element("div", attributes, button, text);
}

// Fills the places that are marked with data-slot. A line that has not changed stays, so that its button keeps a click.
export function fillSlots(root, texts, post) {
  for (const slot of root.querySelectorAll("[data-slot]")) {
    const lines = texts[slot.dataset.slot] ?? [];
    for (const [index, each] of lines.entries()) {
      const shown = slot.children[index];
      if (filled.get(shown) === JSON.stringify(each)) continue;
      const made = line(each, post);
      filled.set(made, JSON.stringify(each));
      if (shown) shown.replaceWith(made);
      else slot.append(made);
    }
    while (slot.children.length > lines.length) slot.lastChild.remove();
  }
}
