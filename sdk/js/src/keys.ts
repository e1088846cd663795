import type { Unsubscribe } from "./signal.js";

/** Each axis is -1, 0 or 1, and y grows downward. */
export interface Direction {
  x: number;
  y: number;
}

// Keys are named by place, so WASD is the same cluster on every layout.
const left = ["ArrowLeft", "KeyA"];
const right = ["ArrowRight", "KeyD"];
const up = ["ArrowUp", "KeyW"];
const down = ["ArrowDown", "KeyS"];
const steering = [left, right, up, down].flat();

/** Calls back when the direction held on the arrow keys or WASD changes. Typing and shortcuts do not count. */
export function onDirection(callback: (direction: Direction) => void): Unsubscribe {
  const held = new Set<string>();
  let last = { x: 0, y: 0 };

  const pressed = (keys: string[]) => Number(keys.some((key) => held.has(key)));
  const report = () => {
    const next = { x: pressed(right) - pressed(left), y: pressed(down) - pressed(up) };
    if (next.x === last.x && next.y === last.y) return;
    last = next;
    callback({ ...next });
  };
  const release = () => {
    held.clear();
    report();
  };
  const press = (event: KeyboardEvent) => {
    // While Command is down, macOS does not report other keys coming up.
    if (event.metaKey) release();
    if (event.metaKey || event.ctrlKey || event.altKey || isTyping(event) || !steering.includes(event.code)) return;
    event.preventDefault(); // or the arrows would scroll the page
    held.add(event.code);
    report();
  };
  const lift = (event: KeyboardEvent) => {
    held.delete(event.code);
    report();
  };

  // A menu swallows the key coming up. Whether one opens is known only when all the page's listeners have run.
  const rightClick = (event: Event) => setTimeout(() => event.defaultPrevented || release());

  const stop = new AbortController();
  const { signal } = stop;
  window.addEventListener("keydown", press, { signal });
  window.addEventListener("keyup", lift, { signal, capture: true });
  window.addEventListener("blur", release, { signal });
  window.addEventListener("contextmenu", rightClick, { signal, capture: true });
  document.addEventListener("visibilitychange", release, { signal });
  return () => stop.abort();
}

function isTyping(event: Event): boolean {
  const [target] = event.composedPath(); // sees into shadow trees, unlike event.target
  return target instanceof HTMLElement && (target.isContentEditable || target.matches("input, textarea, select"));
}
