// Numbered events, resent until the server acknowledges them. Streamlit may merge or drop single updates.
// dashboard/session/editor.py takes them.
const RESEND_MS = 700;
const LOST_MS = 3000;

export class Outbox {
  #events = [];
  #count = 0;
  #attempt = 0;
  #timer;
  #token;
  #send;
  #answered = 0;
  #sent = -Infinity;

  static #all = [];

  constructor() {
    Outbox.#all.push(this);
  }

  // Whether no sending is on its way, which would make the page run once more.
  static get quiet() {
    return Outbox.#all.every((each) => each.#answered === each.#attempt || performance.now() - each.#sent > LOST_MS);
  }

  get waiting() {
    return this.#events.length;
  }

  connect({ token, acknowledged, attempt }, send) {
    this.#answered = attempt;
    this.#token = token;
    this.#send = send;
    this.#events = this.#events.filter((event) => event.n > acknowledged);
    if (!this.#events.length) clearTimeout(this.#timer);
  }

  post(event) {
    this.#count++;
    this.#events.push({ ...event, n: this.#count });
    this.#flush();
    return this.#count;
  }

  #flush() {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#flush(), RESEND_MS);
    this.#sent = performance.now();
    // The attempt makes a resent outbox differ, or Streamlit would see no change.
    this.#attempt++;
    this.#send({ token: this.#token, events: [...this.#events], attempt: this.#attempt });
  }
}
