import type { Responses } from "./responses";
import { currentToken } from "./token";

const timeoutMs = 20_000;
/** This is longer than the server's own limit, since abandoning the call cancels the drain. */
const drainTimeoutMs = 330_000;

/**
 * Emits an event after each call: "reached" if the server answered, "refused" if it rejected the
 * token, and "lost" if it could not be reached or failed.
 */
export const callEvents = new EventTarget();

/** The error of a failed call. `status` is the HTTP status, or 0 if the server was not reached. */
export class CallError extends Error {
  readonly status: number;
  constructor(status: number, reason: string) {
    super(reason);
    this.status = status;
  }
}

export async function call<Name extends keyof Responses>(
  name: Name,
  query: object = {},
): Promise<Responses[Name]> {
  const response = await fetch(`api/${name}`, {
    method: "POST",
    headers: { Authorization: `Bearer ${currentToken()}` },
    body: JSON.stringify(query),
    signal: AbortSignal.timeout(name === "drain" ? drainTimeoutMs : timeoutMs),
  }).catch(() => undefined);
  if (!response || response.status === 502) {
    callEvents.dispatchEvent(new Event("lost"));
    throw new CallError(0, "the server cannot be reached");
  }
  callEvents.dispatchEvent(new Event(response.status === 401 ? "refused" : "reached"));
  if (!response.ok) throw new CallError(response.status, (await response.text()).trim());
  return response.json();
}

/**
 * Runs `work` repeatedly until `signal` aborts, one run at a time, and not while the tab is hidden.
 * If `work` returns a number, that replaces `periodMs` for the next wait. Call the returned
 * function to run it again at once.
 */
export function poll(
  signal: AbortSignal,
  periodMs: number,
  work: () => Promise<unknown>,
): () => void {
  let runAgain = false;
  let wake = () => {};
  const run = async () => {
    while (!signal.aborted) {
      runAgain = false;
      const next = document.hidden ? periodMs : await work().catch(onPollError);
      if (runAgain) continue;
      await new Promise<void>((resolve) => {
        wake = resolve;
        setTimeout(resolve, typeof next === "number" ? next : periodMs);
      });
    }
  };
  queueMicrotask(run);
  return () => {
    runAgain = true;
    wake();
  };
}

/** Reports an error of polled work, and returns how long to wait before trying again. */
function onPollError(error: unknown): number {
  if (!(error instanceof CallError)) reportError(error);
  else if (error.status >= 500) {
    callEvents.dispatchEvent(new CustomEvent("lost", { detail: error.message }));
  }
  return 1000;
}
