// Mouse, touch and keyboard, all reduced to a pen that presses, moves and lifts.
import { inRectangle } from "./geometry.js";

export const KEYS = "Arrow keys move the pen. Space puts it down, and Space again lifts it.";
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const EDGE = 16;
// Where keys are not the pad's. With whole rows selected, a grid's focus lies outside its role=grid.
const TEXT = "input:not([type=file], [type=checkbox], [type=radio], [type=range], [readonly]), textarea, [contenteditable], [data-testid=stDataFrame]";

export function listenToPointer(pad, canvas, plot) {
  let active = null;
  const pixelOf = (event) => {
    const { left, top } = canvas.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top];
  };
  canvas.onpointerdown = (event) => {
    if (active !== null || event.button !== 0 || !plot.ready) return;
    if (!inRectangle(pixelOf(event), plot.bounds, EDGE)) return;
    active = event.pointerId;
    canvas.setPointerCapture(active);
    pad.cursor = null;
    pad.press(plot.clamp(pixelOf(event)), event.shiftKey, event.pointerType === "touch");
  };
  canvas.onpointermove = (event) => {
    if (!plot.ready) return;
    if (active === null) return pad.hover(inRectangle(pixelOf(event), plot.bounds, EDGE) ? pixelOf(event) : null);
    if (event.pointerId !== active) return;
    // A busy frame merges moves; taking them apart again keeps the stroke's shape.
    const moves = event.getCoalescedEvents?.() ?? [];
    for (const move of moves.length ? moves : [event]) pad.drag(plot.clamp(pixelOf(move)));
  };
  canvas.onpointerup = canvas.onpointercancel = (event) => {
    if (event.pointerId !== active) return;
    active = null;
    if (event.type === "pointercancel") return pad.cancel();
    pad.drag(plot.clamp(pixelOf(event)));
    pad.release();
  };
  canvas.onpointerleave = () => pad.hover(null);
}

export function listenToSteering(pad, canvas, plot) {
  canvas.onkeydown = (event) => {
    if (plot.ready && steerPen(event, pad, plot)) event.preventDefault();
  };
  canvas.onblur = () => {
    if (!pad.cursor) return;
    pad.cursor = null;
    pad.cancel();
  };
}

export function listenToShortcuts(pad, within) {
  // A form that is sent is built anew and loses the focus, so the target alone does not say where the user is.
  let atThePad = false;
  for (const kind of ["pointerdown", "focusin"]) {
    within.addEventListener(kind, (event) => (atThePad = pad.root.contains(event.target)), true);
  }
  within.addEventListener("keydown", (event) => {
    const typing = event.target.closest?.(`${TEXT}, select, [role=menu]`);
    if (pad.root.isConnected && !typing && shortcut(event, pad, atThePad)) {
      event.preventDefault();
      event.stopPropagation(); // Streamlit has keys of its own
    }
  }, true);
}

// For the whole page, as not every page has a pad. Text keeps its own undo.
export function listenToUndo(post, within = document) {
  within.addEventListener("keydown", (event) => {
    const key = event.key?.toLowerCase();
    if (!(event.ctrlKey || event.metaKey) || event.altKey || (key !== "z" && key !== "y") || event.target.closest?.(TEXT)) return;
    event.preventDefault();
    event.stopPropagation();
    post({ type: key === "y" || event.shiftKey ? "redo" : "undo" });
  }, true);
}

function steerPen(event, pad, plot) {
  if (event.ctrlKey || event.metaKey || event.altKey) return false;
  const direction = ARROWS[event.key];
  if (!direction && event.key !== " " && event.key !== "Enter") return false;
  const [low, high] = plot.bounds;
  const step = event.shiftKey ? 48 : 12;
  const before = pad.cursor ?? low.map((value, i) => (value + high[i]) / 2);
  pad.cursor = plot.clamp(before.map((value, i) => value + step * (direction?.[i] ?? 0)));
  if (direction) pad.drag(pad.cursor);
  else if (pad.pressed) pad.release();
  else pad.press(pad.cursor, event.shiftKey);
  return true;
}

function shortcut(event, pad, atThePad) {
  const key = event.key?.toLowerCase();
  if (event.ctrlKey || event.metaKey) return false;
  if (key === "escape") {
    pad.escape();
    return false; // it may also have to close a menu
  }
  if (key === "delete" || key === "backspace") return atThePad && pad.deleteSelection();
  return !event.altKey && pad.toolbar.chooseByKey(key);
}
