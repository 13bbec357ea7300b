// Sends answers and undos in order, each until the server confirms it. The server knows a repeat
// by its token.

const PAUSE_MS = 1000;

export const pause = () => new Promise((resume) => setTimeout(resume, PAUSE_MS));

// Throws an Error whose message is the server's reason, or is empty if the server didn't answer.
export async function ask(route, body) {
  const request = body && {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  };
  const response = await fetch(`api/${route}`, request).catch(() => null);
  if (!response) throw new Error("");
  if (response.ok) return response.json();
  const { detail } = await response.json().catch(() => ({}));
  throw new Error(typeof detail === "string" ? detail : `HTTP ${response.status}`);
}

export class Outbox {
  waiting = [];
  trouble = null;

  constructor(changed) {
    this.changed = changed;
    addEventListener("beforeunload", (event) => {
      if (this.waiting.length) event.preventDefault();
    });
  }

  add(route, body, confirmed) {
    if (this.waiting.push({ route, body, confirmed }) === 1) this.#send();
  }

  async #send() {
    while (this.waiting.length) {
      const { route, body, confirmed } = this.waiting[0];
      try {
        const reply = await ask(route, body);
        this.trouble = null;
        this.waiting.shift();
        confirmed?.(reply);
        this.changed();
      } catch (error) {
        this.trouble = error;
        this.changed();
        await pause();
      }
    }
  }
}
