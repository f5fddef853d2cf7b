// What a page needs once: it keeps the work in the address and in the tab's storage, hands it back to a
// new visit, reports the theme, and passes dropped files on.
import { guardClicks } from "./clicks.js";
import { element } from "./dom.js";
import { Outbox } from "./outbox.js";

const STORE = `priorpad ${new URL(".", document.baseURI).pathname}`;
const THEME_CHECK_MS = 1000;
const POLL_MS = 20;
// Streamlit rewrites the address when it changes page, so the last one of ours is remembered.
let address = location.search;
// A host's key comes after the #, which reaches no log. It leaves the address bar at once, as a projector shows that.
let host = location.pathname.endsWith("/room") ? location.hash.slice(1) : "";
if (host) history.replaceState(history.state, "", location.pathname + location.search);
addEventListener("hashchange", () => location.pathname.endsWith("/room") && location.hash && location.reload());

export class Keeper {
  #outbox = new Outbox();
  #colours = element("canvas").getContext("2d");
  #spec;
  #restoring = 0;
  #bulky = false;
  #work = stored();
  root = element("div", { class: "pp-keeper" });

  constructor() {
    setInterval(() => this.#reportTheme(), THEME_CHECK_MS);
    guardClicks({ caughtUp: () => this.#caughtUp(), busy: () => this.#busy });
    document.addEventListener("dragover", (event) => isOurs(event) && event.preventDefault());
    document.addEventListener("drop", (event) => isOurs(event) && passOn(event));
  }

  update(spec, send) {
    const before = this.#spec;
    this.#spec = spec;
    this.#outbox.connect(spec, send);
    document.documentElement.dataset.mode = spec.mode;
    const hasWork = before || Object.keys(this.#work).length || spec.waiting;
    if (spec.token !== before?.token && hasWork) {
      this.#restoring = this.#outbox.post({ type: "restore", query: address, work: this.#work, host });
      host = "";
      this.#bulky = true;
    }
    if (spec.acknowledged >= this.#restoring) this.#keep(spec);
    this.#reportTheme();
  }

  post(event) {
    this.#outbox.post(event);
  }

  // Each run gives the downloads new addresses, so none may be under way either.
  async #caughtUp() {
    this.post({ type: "wake" });
    do await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    while (this.#busy);
  }

  get #busy() {
    return this.#outbox.waiting > 0 || !Outbox.quiet || !document.querySelector("[data-test-script-state=notRunning]");
  }

  #keep({ query, work }) {
    // Streamlit sends the last outbox again with every action, so a large one is replaced.
    if (this.#bulky) this.post({ type: "wake" });
    this.#bulky = false;
    // Streamlit keeps its own two keys from Python.
    const embed = new URLSearchParams([...new URLSearchParams(location.search)].filter(([key]) => /^embed(_options)?$/.test(key)));
    address = [query, String(embed)].filter(Boolean).join("&").replace(/^./, "?$&");
    if (location.search !== address) history.replaceState(history.state, "", location.pathname + address);
    this.#work = work;
    try {
      sessionStorage.setItem(STORE, JSON.stringify(work));
    } catch {
      // A frame may be refused storage. The address still holds this page's beliefs.
    }
    this.root.dataset.kept = this.#spec.revision;
  }

  // Colours can be written in many ways, and a canvas normalises them all to #rrggbb.
  #reportTheme() {
    if (!this.root.isConnected || this.#outbox.waiting) return;
    this.#colours.fillStyle = getComputedStyle(this.root).getPropertyValue("--st-background-color").trim() || "#fff";
    const dark = parseInt(this.#colours.fillStyle.slice(3, 5), 16) < 128;
    if (dark !== this.#spec.dark) this.post({ type: "theme", dark });
  }
}

function stored() {
  try {
    return JSON.parse(sessionStorage.getItem(STORE)) ?? {};
  } catch {
    return {};
  }
}

function isOurs({ dataTransfer, target }) {
  return dataTransfer?.types.includes("Files") && !target.closest?.("[data-testid=stFileUploader]");
}

function passOn(event) {
  event.preventDefault();
  const input = document.querySelector("[class*=st-key-dropped] input[type=file]");
  input.files = event.dataTransfer.files;
  input.dispatchEvent(new Event("change", { bubbles: true }));
}
