import type { Delve } from "../delve";
import { clock, find, make } from "./dom";

const row = (tag: "th" | "td", ...cells: string[]) => make("tr", ...cells.map((text) => make(tag, text)));

/** Keeps the table of the best runs up to date. */
export function showBoard(client: Delve): void {
  let shown = "";
  client.onUpdate(() => {
    const best = client.resource("board").best;
    if (shown === JSON.stringify(best)) return;
    shown = JSON.stringify(best);
    const rows = best.map(({ names, gold, kills, seconds }, i) =>
      row("td", `${i + 1}. ${names.join(" and ")}`, `${gold}`, `${kills}`, clock(seconds)),
    );
    const head = rows.length ? row("th", "Party", "Gold", "Slain", "Time") : row("td", "Nobody has come back up yet.");
    find("#board table").replaceChildren(head, ...rows);
  });
  client.onEnter(() => find<HTMLDialogElement>("#board").close());
}
