// Numbered events, resent until the server acknowledges them. Streamlit may merge or drop single updates.
const RESEND_MS = 700;

export class Outbox {
  #events = [];
  #count = 0;
  #attempt = 0;
  #timer;
  #token;
  #send;

  get waiting() {
    return this.#events.length;
  }

  connect({ token, acknowledged }, send) {
    this.#token = token;
    this.#send = send;
    this.#events = this.#events.filter((event) => event.n > acknowledged);
    if (!this.#events.length) clearTimeout(this.#timer);
  }

  post(event) {
    this.#events.push({ ...event, n: ++this.#count });
    this.#flush();
    return this.#count;
  }

  #flush() {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#flush(), RESEND_MS);
    // The attempt makes a resent outbox differ, or Streamlit would see no change.
    this.#send({ token: this.#token, events: [...this.#events], attempt: ++this.#attempt });
  }
}
