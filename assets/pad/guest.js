// A guest's page. See dashboard/guest.py. The browser keeps the draft, so a sleeping phone or a restart loses nothing.
import { controls, fillSlots, line } from "./controls.js";
import { element } from "./dom.js";
import { listenToUndo } from "./input.js";
import { Live } from "./live.js";
import { Pad } from "./pad.js";
import { Plot } from "./plot.js";

const LOST = "No connection to the server; trying again. Your drawing is kept on this device.";
const byId = (id) => document.getElementById(id);

const room = new URLSearchParams(location.search).get("room") ?? "";
const STORE = `priorpad room ${room}`;
const dark = matchMedia("(prefers-color-scheme: dark)").matches;
const kept = { secret: crypto.getRandomValues(new Uint32Array(6)).join("-"), name: "", draft: null, ...stored() };

const plot = new Plot("pad");
const pad = new Pad(plot);
const post = (event) => spec && pad.post(event);
const built = {};
let spec;
let texts = {};
let sending = 0; // the number of the event that sends, until it is answered

function stored() {
  try {
    return JSON.parse(localStorage.getItem(STORE));
  } catch {
    return null;
  }
}

function keep(changes) {
  Object.assign(kept, changes);
  try {
    localStorage.setItem(STORE, JSON.stringify(kept));
  } catch {
    // Without storage the draft lasts as long as the page.
  }
}

// Only what has changed, so that an open menu stays open.
function rebuild(id, given, build) {
  if (built[id] === JSON.stringify(given)) return;
  built[id] = JSON.stringify(given);
  byId(id).replaceChildren(...build(given));
}

function update() {
  const { answer, state, link } = spec;
  keep({ draft: answer.beliefs });
  document.body.dataset.state = state;
  byId("question").textContent = answer.ask.text;
  plot.configure(spec.pad);
  const { acknowledged, attempt } = spec;
  pad.update({ ...spec.pad, token: "guest", acknowledged, attempt }, (outbox) => live.send(JSON.stringify(outbox)));
  rebuild("buttons", spec.buttons, (all) => controls(all, post));
  rebuild("lines", spec.lines, (all) => all.map((each) => line(each)));
  rebuild("cards", spec.cards, (all) =>
    all.map((card) => element("div", { class: "pp-card" }, ...card.lines.map((each) => line(each)), element("div", {}, ...controls(card.controls, post)))),
  );
  const field = byId("link");
  const opens = field.hidden && link;
  field.hidden = !link;
  field.value = link ? new URL(`./?${link}`, location.href) : "";
  if (opens) field.select();
  if (sending && sending <= acknowledged) {
    sending = 0;
    if (!spec.is_refused) keep({ name: (byId("name").value = spec.name) }); // as the server has tidied it
  }
  markButton();
}

// It says "Sent" only once the server has said that it is stored.
function markButton() {
  const isSent = spec.is_sent && spec.name === kept.name;
  byId("send").textContent = sending ? "Sending…" : isSent ? "Sent" : "Send";
}

function save() {
  const name = kept.name.trim();
  const file = new Blob([JSON.stringify({ ...spec.answer, ...(name && { experts: [{ name }] }) })], { type: "application/json" });
  const anchor = element("a", { href: URL.createObjectURL(file), download: `${name || "answer"}.json` });
  anchor.click();
}

const live = new Live(
  {
    async onMessage(message) {
      byId("lost").hidden = true;
      spec = message.spec ?? spec;
      if (message.spec) update();
      if (message.pad) await plot.showOrSay(message.pad);
      texts = message.texts ?? texts;
      fillSlots(document, texts, post);
    },
    onLost(reason, isForGood) {
      Object.assign(byId("lost"), { hidden: false, textContent: reason || LOST });
      if (isForGood && !spec) byId("question").textContent = "priorpad";
    },
    onReturn() {},
  },
  "priorpad-guest",
);

document.body.dataset.dark = dark;
byId("stage").append(pad.root);
byId("name").value = kept.name;
byId("name").oninput = ({ target }) => {
  keep({ name: target.value });
  markButton();
};
byId("sending").onsubmit = (event) => {
  event.preventDefault();
  if (sending) return;
  if (!kept.name.trim()) byId("name").focus();
  else document.activeElement.blur();
  sending = post({ type: "send", name: kept.name });
  markButton();
};
byId("save").onclick = save;
byId("make-link").onclick = () => post({ type: "link", name: kept.name });
byId("anew").onclick = () => {
  if (!spec.is_sent && kept.draft?.length && !confirm("This drawing has not been sent. Start anew all the same?")) return;
  keep({ secret: undefined, name: "", draft: null });
  location.reload();
};
listenToUndo(post);
live.connect(() => JSON.stringify({ room, secret: kept.secret, draft: kept.draft, acknowledged: spec?.acknowledged ?? 0, revision: spec?.pad.revision ?? 0, dark }));
