import { spawn } from "node:child_process";
import { once } from "node:events";
import { dirname } from "node:path";
import { onTestFailed, onTestFinished } from "vitest";

export interface Server {
  url: string;
  /** Sends SIGTERM, and resolves to the exit code. */
  stop(): Promise<number | null>;
}

/** Runs a game's binary on a free port until the test ends. */
export async function serve(binary: string): Promise<Server> {
  const child = spawn(binary, ["serve", "--addr", "127.0.0.1:0"], {
    cwd: dirname(binary),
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
      const found = /url=(http:\S+)\s/.exec(log);
      if (found) resolve(found[1]);
    });
    exited.then((code) => reject(new Error(`the server exited with ${code}:\n${log}`)), reject);
  });
  return {
    url,
    stop() {
      child.kill("SIGTERM");
      return exited;
    },
  };
}
