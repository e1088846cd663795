import type { Answers } from "./answers";
import { keptToken } from "./token";

const patienceMs = 20_000;
const drainMs = 330_000; // longer than the server tries, since a call that is given up calls the drain off

/** Tells of `refused`, when the token is wrong, and of `reached` and `lost`, after each call. */
export const line = new EventTarget();

/** A call's failure. Its status is 0 if the server was not reached. */
export class Refusal extends Error {
  readonly status: number;
  constructor(status: number, reason: string) {
    super(reason);
    this.status = status;
  }
}

export async function call<Name extends keyof Answers>(name: Name, query: object = {}): Promise<Answers[Name]> {
  const response = await fetch(`api/${name}`, {
    method: "POST",
    headers: { Authorization: `Bearer ${keptToken()}` },
    body: JSON.stringify(query),
    signal: AbortSignal.timeout(name === "drain" ? drainMs : patienceMs),
  }).catch(() => undefined);
  if (!response || response.status === 502) {
    line.dispatchEvent(new Event("lost"));
    throw new Refusal(0, "the server cannot be reached");
  }
  line.dispatchEvent(new Event(response.status === 401 ? "refused" : "reached"));
  if (!response.ok) throw new Refusal(response.status, (await response.text()).trim());
  return response.json();
}

/**
 * Repeats some work until `life` ends, one run at a time, and rests while the tab is hidden. The work may return the
 * next pause. The result runs it again at once.
 */
export function repeat(life: AbortSignal, period: number, work: () => Promise<unknown>): () => void {
  let hurried = false;
  let wake = () => {};
  const run = async () => {
    while (!life.aborted) {
      hurried = false;
      const next = document.hidden ? period : await work().catch(failed);
      if (hurried) continue;
      await new Promise<void>((resolve) => {
        wake = resolve;
        setTimeout(resolve, typeof next === "number" ? next : period);
      });
    }
  };
  queueMicrotask(run);
  return () => {
    hurried = true;
    wake();
  };
}

function failed(error: unknown): number {
  if (!(error instanceof Refusal)) reportError(error);
  else if (error.status >= 500) line.dispatchEvent(new CustomEvent("lost", { detail: error.message }));
  return 1000;
}
