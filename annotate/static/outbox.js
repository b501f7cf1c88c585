// Events wait here, in order, until the server has stored them. They outlive a closed tab, and
// the server ignores one that it already has, so each is stored exactly once.

const RETRY_MS = 500;
const SLOW_MS = 3000; // after this long with no reply, the page says so
const GIVE_UP_MS = 20_000;
const BATCH = 100;
const TROUBLE = "The server is not answering. Your answers are kept here until it does.";

export const newKey = () =>
  Array.from(crypto.getRandomValues(new Uint8Array(12)), (n) => n.toString(16).padStart(2, "0")).join("");

// Where a browser denies storage, things last as long as the page.
export function storage(kind = "localStorage") {
  try {
    window[kind].probe = "";
    delete window[kind].probe;
    return window[kind];
  } catch {
    return {};
  }
}

export class Outbox {
  #kept = storage();
  #prefix;
  #options;
  #waiting; // pairs of a name in storage and an event
  #busy = false;
  #order = 0;
  #retry;
  #trouble = "";

  // Events go to `url` with `fields`. `answered` gets each state that the server returns,
  // `changed` gets any trouble, and `refused` the status of any other reply.
  constructor(owner, options) {
    this.#prefix = `outbox ${owner} `;
    this.#options = options;
    // An item each, so that two tabs cannot overwrite each other's.
    const names = Object.keys(this.#kept).filter((name) => name.startsWith(this.#prefix));
    this.#waiting = names.sort().map((name) => [name, JSON.parse(this.#kept[name])]);
  }

  get events() {
    return this.#waiting.map(([, event]) => event);
  }

  add(event) {
    this.#order = Math.max(this.#order + 1, Date.now());
    const name = `${this.#prefix}${this.#order} ${event.key ?? newKey()}`;
    this.#kept[name] = JSON.stringify(event);
    this.#waiting.push([name, event]);
    this.#tell(this.#trouble);
    this.flush();
  }

  async flush() {
    if (this.#busy) return;
    clearTimeout(this.#retry);
    const sent = this.#waiting.slice(0, BATCH);
    const slow = setTimeout(() => this.#tell(TROUBLE), SLOW_MS);
    this.#busy = true;
    const state = await this.#post(sent.map(([, event]) => event));
    this.#busy = false;
    clearTimeout(slow);
    if (!state) {
      this.#retry = setTimeout(() => this.flush(), RETRY_MS);
      return this.#tell(TROUBLE);
    }
    for (const [name] of this.#waiting.splice(0, sent.length)) delete this.#kept[name];
    this.#tell("");
    this.#options.answered(state);
    if (this.#waiting.length) this.flush();
  }

  async #post(events) {
    const { url, fields, refused } = this.#options;
    try {
      const response = await fetch(url, {
        method: "POST",
        headers: { "Content-Type": "application/json" },
        body: JSON.stringify({ ...fields, events }),
        signal: AbortSignal.timeout(GIVE_UP_MS),
      });
      return response.ok ? await response.json() : void refused?.(response.status);
    } catch {
      return null; // the server is out of reach
    }
  }

  #tell(trouble) {
    this.#trouble = trouble;
    this.#options.changed(trouble);
  }
}
