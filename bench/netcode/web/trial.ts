import type { Client } from "orrery";
import type { Types } from "./game.gen";

const speed = 200;
const targetRadius = 12;
const settleMs = 3000;
const keys = ["ArrowRight", "ArrowDown", "ArrowLeft", "ArrowUp"];

interface Point {
  x: number;
  y: number;
}

let seed = 1;
function random(): number {
  seed = (seed * 48271) % 2147483647;
  return seed / 2147483647;
}

const wait = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));
const apart = (a: Point, b: Point) => Math.hypot(a.x - b.x, a.y - b.y);
const percent = (part: number, whole: number) => `${((100 * part) / whole).toFixed(2)}% of ${whole}`;

/** Plays by the keyboard, zaps what is on screen, and reports what a player would have noticed. */
export async function trial(client: Client<Types>, seconds: number): Promise<Record<string, string>> {
  await wait(settleMs);
  const start = { tick: client.tick, corrections: client.network.corrections };
  const end = performance.now() + seconds * 1000;
  const count = { drawn: 0, uneven: 0, presses: 0, prompt: 0 };
  let last = { time: 0, own: { x: 0, y: 0 }, targets: new Map<number, Point>() };
  let stillFor = 0; // frames
  let sincePress: number | undefined; // frames, after a press from a standstill

  requestAnimationFrame(function watch(time) {
    if (time < end) requestAnimationFrame(watch);
    const own = client.entity(client.self)?.position as Point;
    const targets = new Map(client.view("target", "position").map(({ id, position }) => [id, position]));
    for (const [id, before] of last.targets) {
      const pace = apart(targets.get(id) as Point, before) / ((speed * (time - last.time)) / 1000);
      count.drawn++;
      if (pace < 0.5 || pace > 1.5) count.uneven++;
    }
    stillFor = apart(own, last.own) > 0.1 ? 0 : stillFor + 1;
    if (sincePress !== undefined && (++sincePress > 20 || !stillFor)) {
      // A press that moves nothing in 20 frames was against a wall.
      if (!stillFor) count.presses++;
      if (sincePress === 1) count.prompt++;
      sincePress = undefined;
    }
    last = { time, own, targets };
  });

  const zapping = setInterval(() => {
    const [target, at] = [...last.targets][Math.floor(random() * last.targets.size)] ?? [];
    if (!target || !at) return;
    // Anywhere across the target's width, so a small error in the rewind is a miss.
    const range = apart(at, last.own);
    const angle =
      Math.atan2(at.y - last.own.y, at.x - last.own.x) + Math.asin(((2 * random() - 1) * targetRadius) / range);
    const point = { x: last.own.x + range * Math.cos(angle), y: last.own.y + range * Math.sin(angle) };
    client.command("zap", { target, point, angle }).catch(() => {});
  }, 53);

  let held: string[] = [];
  while (performance.now() < end) {
    const way = Math.floor(random() * 4);
    const next = held.length && random() < 0.4 ? [] : [keys[way] as string];
    if (next.length && held.length && random() < 0.5) next.push(keys[(way + 1) % 4] as string);
    if (!held.length && stillFor > 2) sincePress = 0;
    else if (held.length) sincePress = undefined;
    for (const code of held) if (!next.includes(code)) dispatchEvent(new KeyboardEvent("keyup", { code }));
    for (const code of next) if (!held.includes(code)) dispatchEvent(new KeyboardEvent("keydown", { code }));
    held = next;
    await wait(350 + random() * 400);
  }
  clearInterval(zapping);
  const ticks = client.tick - start.tick;
  const network = client.network;
  await wait(1500);
  const { zaps = 0, hits = 0, byAngle = 0, unwound = 0 } = client.entity(client.self)?.tally ?? {};
  return {
    transport: network.transport,
    "round trip, buffer": `${network.roundTrip.toFixed(0)} ms, ${network.buffer.toFixed(0)} ms`,
    "presses shown in the next frame": percent(count.prompt, count.presses),
    "ticks corrected": percent(network.corrections - start.corrections, ticks),
    "others frozen or jumping": percent(count.uneven, count.drawn),
    "shots that hit": percent(hits, zaps),
    "if sent as an angle": percent(byAngle, zaps),
    "without rewind": percent(unwound, zaps),
  };
}
