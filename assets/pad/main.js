// The entry point that dashboard/widgets/surface.py mounts. Surfaces outlive Streamlit's own elements,
// so a remount loses neither the picture nor an unsent stroke.
import { fillSlots } from "./controls.js";
import { Dial } from "./dial.js";
import { listenToUndo } from "./input.js";
import { Keeper } from "./keeper.js";
import { Live } from "./live.js";
import { Pad } from "./pad.js";
import { Plot } from "./plot.js";

// Pixels for the status line above a tab, and for the text that is yet to come below it.
const ROOM = 110;
const LOOK_MS = 60;
const SETTLED_LOOKS = 8;

const plots = new Map();
const pads = new Map();
const revealed = new Map();

function plotFor(key) {
  if (!plots.has(key)) plots.set(key, new Plot(key));
  return plots.get(key);
}

const toKeeper = (event) => pads.get("keeper").post(event);

let shownTexts = {};

function setTexts(next, { keep = false } = {}) {
  shownTexts = keep ? { ...shownTexts, ...next } : next;
  fillSlots(document, shownTexts, toKeeper);
}

// Streamlit's slots may appear after their texts.
new MutationObserver(() => fillSlots(document, shownTexts, toKeeper)).observe(document.body, { childList: true, subtree: true });

const live = new Live({
  async onMessage({ texts, ...frames }) {
    await Promise.all(Object.entries(frames).map(([key, frame]) => plotFor(key).showOrSay(frame)));
    if (texts) setTexts(texts);
  },
  onLost: () => setTexts({ status: [["no connection to the server; trying again", "status bad lost", ""]] }, { keep: true }),
  // A dropped connection stops the run, and a restart ends the visit. Any event starts either again.
  onReturn: () => toKeeper({ type: "wake" }),
});

// By the pad's own outbox where there is one, so that it comes after the strokes.
listenToUndo((event) => ([...pads.values()].find((pad) => pad instanceof Pad && pad.root.isConnected) ?? pads.get("keeper"))?.post(event));

// A plot that is only looked at has none.
function handlerFor({ key, tools, dial }) {
  if (tools) return Pad;
  if (dial) return Dial;
  return key === "keeper" ? Keeper : null;
}

// Scrolls the page alone, and no site that embeds it. A phone's lesson stays at its words.
async function reveal(root) {
  // What stands above it may still be on its way.
  for (let still = 0; still < SETTLED_LOOKS; ) {
    await new Promise((resolve) => setTimeout(resolve, LOOK_MS));
    still = document.querySelector("[data-test-script-state=running]") ? 0 : still + 1;
    const page = root.closest("[data-testid=stMain]");
    if (!page || (innerWidth <= 1000 && document.querySelector(".st-key-lesson"))) continue;
    const { top, bottom } = (root.closest(".st-key-tabs") ?? root).getBoundingClientRect();
    if (top < 0 || bottom > innerHeight) page.scrollBy(0, Math.min(top - ROOM, Math.max(0, bottom + ROOM - innerHeight)));
  }
}

export function surface({ data, parentElement, setStateValue }) {
  const plot = plotFor(data.key);
  const Handler = handlerFor(data);
  if (Handler && !pads.has(data.key)) pads.set(data.key, new Handler(plot));
  const pad = pads.get(data.key);
  const root = pad ? pad.root : plot.root;
  if (root.parentNode !== parentElement) parentElement.append(root);
  plot.configure(data);
  pad?.update(data, (outbox) => setStateValue("outbox", outbox));
  if (data.revealed > (revealed.get(data.key) ?? 0)) reveal(root);
  revealed.set(data.key, data.revealed);
  live.connect(data.token);
}
