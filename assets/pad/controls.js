// The controls and lines of dashboard/session/ as plain elements: all of a notebook's, and the page's live text.
import { element } from "./dom.js";

const filled = new WeakMap();

export function controls(items, post) {
  return items.map((item) => {
    if (item.line) return line(item.line);
    if (item.row) return element("div", { class: "pp-row" }, ...controls(item.row, post));
    return control(item, (value) => post({ type: "control", id: item.id, value }));
  });
}

function control({ kind, label, short, tip, options, captions, value, empty, disabled }, report) {
  const attributes = { "aria-label": label, title: tip, ...(disabled && { disabled: "" }) };
  if (kind === "button") {
    return Object.assign(element("button", { type: "button", ...attributes }, short ?? label), { onclick: () => report() });
  }
  if (captions) {
    const name = Math.random().toString(36);
    const choices = options.map((option, index) => {
      const field = Object.assign(element("input", { type: "radio", name }), { checked: option === value, onchange: () => report(option) });
      return element("label", {}, field, option, element("span", { class: "pp-aside" }, captions[index]));
    });
    return element("div", { role: "radiogroup", ...attributes }, ...choices);
  }
  let field;
  if (options.length) {
    field = element("select", attributes, ...options.map((option) => element("option", {}, option)));
    field.selectedIndex = options.indexOf(value);
    field.onchange = () => report(options[field.selectedIndex]);
  } else if (kind === "toggle") {
    field = Object.assign(element("input", { type: "checkbox", ...attributes }), { checked: value });
    field.onchange = () => report(field.checked);
  } else {
    field = element("input", { type: kind === "text" ? "text" : "number", step: "any", placeholder: empty ?? "", ...attributes });
    field.value = field.dataset.given = value ?? "";
    field.onchange = () => {
      if (kind === "text") report(field.value);
      else if (field.value !== "") report(field.valueAsNumber);
      else if (empty !== null) report(null);
      else field.value = value;
    };
  }
  return element("label", {}, short ?? label, field);
}

// The clipboard's own API is missing on a page that is served over plain HTTP, as in a classroom.
function copy(text, button) {
  const fill = (event) => {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  addEventListener("copy", fill, { once: true, capture: true });
  if (document.execCommand("copy")) button.textContent = "Copied";
}

// A line may have a button, as a finding has for its remedy. That of a table has cells between tabs.
export function line([text, style, tip, remedy], post) {
  const attributes = { class: style.replaceAll(/\S+/g, "pp-$&"), title: tip };
  if (style.includes("cells")) return element("div", { ...attributes, role: "row" }, ...text.split("\t").map((cell) => element("span", { role: "cell" }, cell)));
  if (!remedy) return element("div", attributes, text);
  const button = element("button", { type: "button", class: "pp-remedy", title: remedy[2] }, remedy[0]);
  button.onclick = () => (remedy[1].copy ? copy(remedy[1].copy, button) : post({ type: "remedy", key: remedy[1] }));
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
