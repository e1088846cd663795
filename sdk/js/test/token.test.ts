import { beforeEach, expect, test, vi } from "vitest";
import { connect, type Options } from "../src/index.js";
import { sockets } from "./page.js";
import { game } from "./sample.gen.js";
import { enter, update, welcome } from "./stage.js";

let stored: Map<string, string>;
/** The server's answer when it is asked which of some tokens it knows. */
let known: (tokens: string[]) => string | undefined;

beforeEach(() => {
  stored = new Map();
  const localStorage = {
    getItem: (key: string) => stored.get(key) ?? null,
    setItem: (key: string, value: string) => stored.set(key, value),
    length: 0,
  };
  Object.assign(window, { localStorage });
  known = (tokens) => tokens[0];
  vi.stubGlobal("fetch", async (url: URL, { body }: { body: string }) => {
    expect(url.pathname).toMatch(/^\/\w+\/orrery\/guest\/token$/);
    return { ok: true, json: async () => ({ token: known(JSON.parse(body).tokens) }) };
  });
});

const goodbye = (code: string) => ({ type: "goodbye", code, reason: "no" });
const admit = (token: string) => sockets.at(-1)?.answer({ ...welcome, token }, enter, update({}));
const offered = () => sockets.map(({ sent }) => JSON.parse(sent[0] as string).token);

async function join(token: string, options: Options = {}, name = game.name) {
  const joining = connect({ ...game, name }, options);
  await vi.advanceTimersByTimeAsync(0);
  admit(token);
  return joining;
}

async function refuse(code: string): Promise<void> {
  sockets.at(-1)?.answer(goodbye(code));
  await vi.advanceTimersByTimeAsync(0);
}

test("the welcome's token is in the next hello, however the server's address is spelt", async () => {
  expect((await join("first")).token).toBe("first");
  await join("second", { url: "wss://game.test/play?fresh=1" });
  await join("third");
  expect(offered()).toEqual([undefined, "first", "second"]);
});

test("a guest whom the first version stored is found", async () => {
  stored.set('orrery:["sample","wss://game.test/play/orrery/connect",""]', "kept ada");
  await join("kept");
  expect(offered()).toEqual(["kept"]);
});

test("each profile, server and game has a token of its own", async () => {
  await join("a");
  await join("b", { profile: "2" });
  await join("c", { url: "/other/" });
  await join("d", {}, "another");
  await join("a");
  await join("b", { profile: "2" });
  expect(offered()).toEqual([undefined, undefined, undefined, undefined, "a", "b"]);
});

test("a token that is passed leaves storage alone, and its refusal is final", async () => {
  await join("kept");
  await join("mine", { token: "mine" });
  await join("guest", { token: "" });
  const outcome = connect(game, { token: "old" }).catch((error) => error.code);
  await refuse("token");
  expect([offered(), [...stored.values()]]).toEqual([[undefined, "mine", undefined, "old"], ["kept"]]);
  expect(await outcome).toBe("token");
});

test("a stored token that the server does not know is kept behind a new guest's, and used when it is known again", async () => {
  await join("old");
  for (const [knows, welcomed] of [
    [undefined, "new"],
    ["old", "old"],
  ]) {
    known = (tokens) => tokens.find((token) => token === knows);
    const joining = connect(game);
    await refuse("token");
    admit(welcomed as string);
    await joining;
  }
  expect([offered(), [...stored.values()]]).toEqual([[undefined, "old", undefined, "new", "old"], ["old new"]]);
});

test("a guest whom the server knows but refuses is kept, and not replaced", async () => {
  await join("old");
  const outcome = connect(game).catch((error) => error.code);
  await refuse("token");
  expect([sockets.length, await outcome, [...stored.values()]]).toEqual([2, "token", ["old"]]);
});

test("no new guest is made while the server cannot say whether there is a cookie", async () => {
  known = fail;
  await expect(connect(game)).rejects.toMatchObject({ code: "lost", retry: true });
  expect(sockets).toEqual([]);
});

test.each([() => null, () => undefined, async () => "", null])(
  "the token %s is an error, and no guest",
  async (token) => {
    const outcome = connect(game, { token } as Options).catch((error) => error.code);
    await vi.advanceTimersByTimeAsync(0);
    expect([await outcome, sockets]).toEqual(["token", []]);
  },
);

test("a look-up that is over the server's limit is tried again, but not for ever", async () => {
  let refusals = 3;
  const answer = { ok: true, json: async () => ({ token: "kept" }) };
  vi.stubGlobal("fetch", async () => (refusals-- > 0 ? { status: 429 } : answer));
  vi.spyOn(Math, "random").mockReturnValue(0);
  const joining = connect(game);
  await vi.advanceTimersByTimeAsync(500 + 1000 + 2000);
  admit("kept");
  await joining;
  expect(offered()).toEqual(["kept"]);

  refusals = 100;
  const outcome = connect(game, { profile: "2" }).catch((error) => error.code);
  await vi.advanceTimersByTimeAsync(32_000);
  expect([await outcome, 100 - refusals]).toEqual(["lost", 7]);
  vi.restoreAllMocks();
});

test("the second try is the last", async () => {
  await join("old");
  known = () => undefined;
  const outcome = connect(game).catch((error) => error.code);
  await refuse("token");
  await refuse("token");
  expect([sockets.length, await outcome]).toEqual([3, "token"]);
});

test("being turned away or replaced keeps the token, and is not retried", async () => {
  const client = await join("kept");
  await refuse("replaced");
  const outcome = connect(game).catch((error) => error.code);
  await refuse("full");
  expect([sockets.length, [...stored.values()]]).toEqual([2, ["kept"]]);
  expect([client.closed?.code, await outcome]).toEqual(["replaced", "full"]);
});

function fail(): never {
  throw new Error("not allowed");
}

test.each<[string, PropertyDescriptor]>([
  ["missing", { value: undefined }],
  ["barred", { get: fail }],
  ["full", { value: { length: 0, getItem: () => null, setItem: fail } }],
])("with storage %s, each connection is a new guest", async (_, storage) => {
  Object.defineProperty(window, "localStorage", storage);
  expect((await join("a")).token).toBe("a");
  await join("b");
  expect(offered()).toEqual([undefined, undefined]);
});

const hello = () => JSON.parse(sockets.at(-1)?.sent[0] as string);

async function drop(): Promise<void> {
  sockets.at(-1)?.onclose();
  await vi.advanceTimersByTimeAsync(200);
}

test("a guest reconnects with the welcome's token, and a refusal of it then is final and forgets nothing", async () => {
  const client = await join("kept");
  await drop();
  await refuse("token");
  expect([offered(), client.closed?.code, [...stored.values()]]).toEqual([[undefined, "kept"], "token", ["kept"]]);
});

test("a token function is asked before each connection, and again if it fails, and nothing is stored", async () => {
  let asked = 0;
  const joining = connect(game, { token: async () => (++asked === 2 ? fail() : `jwt${asked}`) });
  await vi.advanceTimersByTimeAsync(0);
  admit("");
  await joining;
  await drop();
  await vi.advanceTimersByTimeAsync(200);
  admit("");
  expect([offered(), stored.size]).toEqual([["jwt1", "jwt3"], 0]);
});

test("a token that comes after the dial has timed out opens no socket", async () => {
  const token = () => new Promise<string>((resolve) => setTimeout(resolve, 20_000, "late"));
  const outcome = connect(game, { token }).catch((error) => error.code);
  await vi.advanceTimersByTimeAsync(30_000);
  expect([await outcome, sockets]).toEqual(["timeout", []]);
});

test.each([
  ["is offered for a link", true, "guest"],
  ["is not offered unasked", false, undefined],
])("the stored guest %s, and is kept", async (_, linkGuest, guestToken) => {
  await join("guest");
  await join("", { token: "jwt", linkGuest });
  expect([hello().token, hello().guestToken, [...stored.values()]]).toEqual(["jwt", guestToken, ["guest"]]);
});
