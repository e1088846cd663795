import { expect, test, vi } from "vitest";
import { listWorlds } from "../src/index.js";
import "./page.js";

test("worlds are listed from beside the page, with the keys that the server left out", async () => {
  const listing = { kind: "hub", key: "0", label: "Hub", players: 2 };
  vi.stubGlobal("fetch", async (url: URL) => Response.json([{ ...listing, label: url.href }]));
  expect(await listWorlds()).toEqual([
    { ...listing, label: "https://game.test/play/orrery/worlds", invitation: "", maxPlayers: 0 },
  ]);
});

test.each(["https://far.test/game", "https://far.test/game/", "wss://far.test/game/#2"])(
  "%s names the same server",
  async (url) => {
    vi.stubGlobal("fetch", async (asked: URL) => Response.json([{ label: asked.href }]));
    expect(await listWorlds({ url })).toMatchObject([{ label: "https://far.test/game/orrery/worlds" }]);
  },
);

test("a list that cannot be had rejects with the reason", async () => {
  vi.stubGlobal("fetch", async () => new Response("", { status: 502 }));
  await expect(listWorlds()).rejects.toMatchObject({ code: "lost", reason: expect.stringContaining("502") });
});
