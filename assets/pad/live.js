// The browser's end of dashboard/server/channel.py: receive a message, paint it, ask for the next.
const RETRY_MS = [300, 1000, 3000, 10000];
const UNKNOWN_TOKEN = 1008;
const FOR_GOOD = 4000; // see dashboard/guest.py

export class Live {
  #token;
  #socket;
  #failures = 0;
  #timer;
  #handlers;
  #path;

  constructor(handlers, path = "priorpad-live") {
    this.#handlers = handlers;
    this.#path = path;
  }

  // It is dropped while there is no connection.
  send(text) {
    if (this.#socket?.readyState === WebSocket.OPEN) this.#socket.send(text);
  }

  // A new token means a new visit, as after a restart of the server. A function gives one for each connection.
  connect(token) {
    if (token === this.#token) return;
    this.#token = token;
    this.#failures = 0;
    this.#open();
  }

  #open() {
    clearTimeout(this.#timer);
    this.#socket?.close();
    const socket = new WebSocket(new URL(this.#path, document.baseURI).href.replace(/^http/, "ws"));
    this.#socket = socket;
    socket.onopen = () => socket.send(typeof this.#token === "function" ? this.#token() : this.#token);
    socket.onmessage = async ({ data }) => {
      if (this.#failures) this.#handlers.onReturn();
      this.#failures = 0;
      try {
        await this.#handlers.onMessage(JSON.parse(data));
      } finally {
        if (socket.readyState === WebSocket.OPEN) socket.send("next");
      }
    };
    socket.onclose = ({ code, reason }) => {
      if (socket !== this.#socket) return;
      this.#handlers.onLost(reason, code === FOR_GOOD);
      if (code === FOR_GOOD) return;
      // The server is back and has forgotten this visit. Streamlit starts no new one until it is asked.
      if (code === UNKNOWN_TOKEN) this.#handlers.onReturn();
      this.#timer = setTimeout(() => this.#open(), RETRY_MS[Math.min(this.#failures, RETRY_MS.length - 1)]);
      this.#failures++;
    };
  }
}
