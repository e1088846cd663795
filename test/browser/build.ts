import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { TestProject } from "vitest/node";

declare module "vitest" {
  interface ProvidedContext {
    hello: string;
    arena: string;
    atlas: string;
    bridge: string;
    delve: string;
    netcode: string;
  }
}

/** Builds the games once, for all the browser tests. */
export default function build(project: TestProject): () => void {
  const folder = mkdtempSync(join(tmpdir(), "orrery-e2e-"));
  const games = [
    "./examples/hello",
    "./test/browser/arena",
    "./test/browser/atlas",
    "./examples/bridge",
    "./examples/delve",
    "./bench/netcode",
  ];
  execFileSync("go", ["build", "-o", folder, ...games], { cwd: project.config.root, stdio: "inherit" });
  for (const game of ["hello", "arena", "atlas", "bridge", "delve", "netcode"] as const)
    project.provide(game, join(folder, game));
  return () => rmSync(folder, { recursive: true });
}
