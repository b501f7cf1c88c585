// Events wait here, in order, until the server has stored them. They outlive a closed tab, and
// the server ignores one that it already has, so each is stored exactly once.

const RETRY_MS = 500;
const BATCH = 100;

export const newKey = () =>
  Array.from(crypto.getRandomValues(new Uint8Array(12)), (n) => n.toString(16).padStart(2, "0")).join("");

export class Outbox {
  #prefix;
  #waiting; // pairs of a name in storage and an event
  #busy = false;
  #order = 0;

  // `answered` gets each state that the server returns; `changed` gets any trouble.
  constructor(owner, answered, changed) {
    this.#prefix = `outbox ${owner} `;
    this.owner = Number(owner);
    this.answered = answered;
    this.changed = changed;
    // An item each, so that two tabs cannot overwrite each other's.
    const names = Object.keys(localStorage).filter((name) => name.startsWith(this.#prefix));
    this.#waiting = names.sort().map((name) => [name, JSON.parse(localStorage[name])]);
  }

  get events() {
    return this.#waiting.map(([, event]) => event);
  }

  add(event) {
    this.#order = Math.max(this.#order + 1, Date.now());
    const name = `${this.#prefix}${this.#order} ${event.key}`;
    localStorage[name] = JSON.stringify(event);
    this.#waiting.push([name, event]);
    this.changed("");
    this.flush();
  }

  async flush() {
    if (this.#busy) return;
    this.#busy = true;
    const sent = this.#waiting.slice(0, BATCH);
    let state;
    try {
      const response = await fetch("/desk", {
        method: "POST",
        headers: { "Content-Type": "application/json" },
        body: JSON.stringify({ person: this.owner, events: sent.map(([, event]) => event) }),
        signal: AbortSignal.timeout(20_000),
      });
      if (response.status === 401) location = "/login";
      if (response.ok) state = await response.json();
    } catch {
      // The server is out of reach; it is tried again below.
    }
    this.#busy = false;
    if (!state) {
      this.changed("The server is not answering. Your answers are kept here until it does.");
      return setTimeout(() => this.flush(), RETRY_MS);
    }
    for (const [name] of this.#waiting.splice(0, sent.length)) localStorage.removeItem(name);
    this.changed("");
    this.answered(state);
    if (this.#waiting.length) this.flush();
  }
}
