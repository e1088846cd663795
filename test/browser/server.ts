import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync } from "node:fs";
import { dirname, join } from "node:path";
import { onTestFailed, onTestFinished } from "vitest";

export interface Server {
  url: string;
  data: string;
  /** Sends a signal, by default SIGTERM, and resolves to the exit code. */
  stop(signal?: "SIGTERM" | "SIGKILL"): Promise<number | null>;
}

/** Runs a game's binary until the test ends: by default on a free port, with a new data folder beside the binary. */
export async function serve(
  binary: string,
  like: Partial<Pick<Server, "url" | "data">> = {},
  flags: string[] = [],
): Promise<Server> {
  const addr = like.url ? new URL(like.url).host : "127.0.0.1:0";
  const data = like.data ?? mkdtempSync(join(dirname(binary), "data-"));
  const child = spawn(binary, ["serve", "--addr", addr, "--data", data, ...flags], {
    stdio: ["ignore", "ignore", "pipe"],
  });
  const exited = once(child, "close").then(([code]) => code);
  let log = "";
  onTestFailed(() => console.error(log));
  onTestFinished(async () => {
    child.kill("SIGKILL");
    await exited;
  });

  const url = await new Promise<string>((resolve, reject) => {
    child.stderr.on("data", (text) => {
      log += text;
      const found = /url=(https?:\S+)\s/.exec(log);
      if (found) resolve(found[1]);
    });
    exited.then((code) => reject(new Error(`the server exited with ${code}:\n${log}`)), reject);
  });
  return {
    url,
    data,
    stop(signal = "SIGTERM") {
      child.kill(signal);
      return exited;
    },
  };
}
