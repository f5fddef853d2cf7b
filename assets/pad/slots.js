// Live text for the places that the page marks with data-slot, including those that appear later.
import { element } from "./dom.js";

let texts = {};
const filled = new WeakMap();

function fill() {
  for (const slot of document.querySelectorAll("[data-slot]")) {
    const lines = texts[slot.dataset.slot] ?? [];
    if (filled.get(slot) === JSON.stringify(lines)) continue;
    filled.set(slot, JSON.stringify(lines));
    const classes = (style) => style.replaceAll(/\S+/g, "pp-$&");
    slot.replaceChildren(...lines.map(([text, style, tip]) => element("div", { class: classes(style), title: tip }, text)));
  }
}

export function setTexts(next, { keep = false } = {}) {
  texts = keep ? { ...texts, ...next } : next;
  fill();
}

new MutationObserver(fill).observe(document.body, { childList: true, subtree: true });
