// Live text for the places that are marked with data-slot.
import { element } from "./dom.js";

const filled = new WeakMap();

export function fillSlots(root, texts) {
  for (const slot of root.querySelectorAll("[data-slot]")) {
    const lines = texts[slot.dataset.slot] ?? [];
    if (filled.get(slot) === JSON.stringify(lines)) continue;
    filled.set(slot, JSON.stringify(lines));
    const classes = (style) => style.replaceAll(/\S+/g, "pp-$&");
    slot.replaceChildren(...lines.map(([text, style, tip]) => element("div", { class: classes(style), title: tip }, text)));
  }
}
