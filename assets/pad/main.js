// The two entry points that dashboard/pad.py mounts. Surfaces outlive Streamlit's own elements,
// so a remount loses neither the picture nor an unsent stroke.
import { Pad } from "./pad.js";
import { Plot } from "./plot.js";

const plots = new Map();
const pads = new Map();

function plotFor(key, plotlyUrl) {
  if (!plots.has(key)) plots.set(key, new Plot(key, plotlyUrl));
  return plots.get(key);
}

export function surface({ data, parentElement, setStateValue }, plotlyUrl) {
  const plot = plotFor(data.key, plotlyUrl);
  if (data.tools && !pads.has(data.key)) pads.set(data.key, new Pad(plot));
  const pad = pads.get(data.key);
  const root = pad ? pad.root : plot.root;
  if (root.parentNode !== parentElement) parentElement.append(root);
  plot.configure(data);
  pad?.update(data, (outbox) => setStateValue("outbox", outbox));
}

export function feed({ data }, plotlyUrl) {
  for (const [key, frame] of Object.entries(data)) plotFor(key, plotlyUrl).show(frame);
}
