import type { Unsubscribe } from "../signal.js";

/**
 * A direction in which y grows downward. Each axis is -1, 0 or 1 from `onDirection`, and anywhere
 * from -1 to 1 from `onStick`.
 */
export interface Direction {
  x: number;
  y: number;
}

// These codes name physical keys, so WASD is in the same place on every keyboard layout.
const left = ["ArrowLeft", "KeyA"];
const right = ["ArrowRight", "KeyD"];
const up = ["ArrowUp", "KeyW"];
const down = ["ArrowDown", "KeyS"];
const directionKeys = [left, right, up, down].flat();

/**
 * Calls back when the direction held on the arrow keys or WASD changes. Keyboard shortcuts and
 * typing in a form field are ignored.
 */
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
  const releaseAll = () => {
    held.clear();
    report();
  };
  const keyDown = (event: KeyboardEvent) => {
    // While Command is down, macOS does not report other keys coming up.
    if (event.metaKey) releaseAll();
    const shortcut = event.metaKey || event.ctrlKey || event.altKey;
    if (shortcut || isTyping(event) || !directionKeys.includes(event.code)) return;
    // The arrow keys would otherwise scroll the page.
    event.preventDefault();
    held.add(event.code);
    report();
  };
  const keyUp = (event: KeyboardEvent) => {
    held.delete(event.code);
    report();
  };

  // An open context menu swallows keyup events, so release all keys. Whether the menu opens is
  // known only after all the page's listeners have run.
  const rightClick = (event: Event) => {
    setTimeout(() => {
      if (!event.defaultPrevented) releaseAll();
    });
  };

  const stop = new AbortController();
  const { signal } = stop;
  window.addEventListener("keydown", keyDown, { signal });
  window.addEventListener("keyup", keyUp, { signal, capture: true });
  window.addEventListener("blur", releaseAll, { signal });
  window.addEventListener("contextmenu", rightClick, { signal, capture: true });
  document.addEventListener("visibilitychange", releaseAll, { signal });
  return () => stop.abort();
}

function isTyping(event: Event): boolean {
  // Unlike event.target, the composed path reaches into shadow trees.
  const [target] = event.composedPath();
  return (
    target instanceof HTMLElement &&
    (target.isContentEditable || target.matches("input, textarea, select"))
  );
}
