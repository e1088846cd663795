import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { TestProject } from "vitest/node";

declare module "vitest" {
  interface ProvidedContext {
    hello: string;
  }
}

/** Builds the example once, for all the browser tests. */
export default function build(project: TestProject): () => void {
  const folder = mkdtempSync(join(tmpdir(), "orrery-e2e-"));
  const hello = join(folder, "hello");
  execFileSync("go", ["build", "-o", hello, "./examples/hello"], { cwd: project.config.root, stdio: "inherit" });
  project.provide("hello", hello);
  return () => rmSync(folder, { recursive: true });
}
