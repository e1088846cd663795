import type { Network } from "./session/stats.js";

const refreshMs = 250;

/** Shows `client.network` in a corner of the page. Call the returned function to remove it. */
export function showOverlay(client: { readonly network: Network }): () => void {
  const box = document.createElement("pre");
  box.className = "orrery-overlay";
  box.style.cssText =
    "position:fixed;right:8px;bottom:8px;z-index:2147483647;margin:0;padding:6px 9px;border-radius:6px;" +
    "background:#000b;color:#dfe;font:12px/1.4 monospace;pointer-events:none";
  const refresh = () => {
    const { transport, roundTrip, loss, bytesPerSecond, buffer, corrections } = client.network;
    box.textContent = [
      transport,
      `round trip  ${roundTrip.toFixed(0)} ms`,
      `loss        ${(loss * 100).toFixed(1)}%`,
      `received    ${bytesPerSecond.toFixed(0)} B/s`,
      `buffer      ${buffer.toFixed(0)} ms`,
      `corrections ${corrections}`,
    ].join("\n");
  };
  refresh();
  const timer = setInterval(refresh, refreshMs);
  document.body.append(box);
  return () => {
    clearInterval(timer);
    box.remove();
  };
}
