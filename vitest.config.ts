import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    // These only end a wait that would never be over; a busy machine must not reach them.
    testTimeout: 120_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 60_000 } },
    projects: [
      { extends: true, test: { name: "sdk", include: ["sdk/js/test/*.test.ts"] } },
      {
        extends: true,
        test: { name: "browser", include: ["test/browser/*.test.ts"], globalSetup: "test/browser/build.ts" },
      },
      {
        extends: true,
        test: { name: "netcode", include: ["bench/netcode/*.test.ts"], globalSetup: "test/browser/build.ts" },
      },
    ],
  },
});
