import { call, poll } from "./api";
import {
  button,
  confirmDialog,
  type Live,
  make,
  panel,
  searchBox,
  setText,
  showError,
  toast,
} from "./dom";
import { count, date, worldLink } from "./format";
import type { Ban, Player } from "./responses";
import { badge, constant, type TableColumn, table } from "./table";

const textBox = (required = false, value = "") =>
  make("input", { maxLength: 500, required, value });
const labelled = (label: string, control: HTMLElement) => make("label", {}, label, control);

export function kick(player: string): void {
  const reason = textBox();
  const body = [make("p", "id", player), labelled("Reason, which they are shown", reason)];
  confirmDialog("Kick a player", "Kick", body, async () => {
    await call("kick", { player, reason: reason.value });
    toast("Kicked. They can log in again.");
  });
}

const hour = 3600;
const banLengths = {
  "1 hour": hour,
  "1 day": 24 * hour,
  "7 days": 7 * 24 * hour,
  "30 days": 720 * hour,
  "For good": 0,
};

export function ban(knownPlayer = ""): void {
  const player = textBox(true, knownPlayer);
  const reason = textBox();
  const length = make(
    "select",
    {},
    ...Object.entries(banLengths).map(([name, seconds]) => new Option(name, `${seconds}`)),
  );
  const who = knownPlayer ? make("p", "id", knownPlayer) : labelled("Player", player);
  const body = [who, labelled("Reason, which they are shown", reason), labelled("Length", length)];
  confirmDialog("Ban a player", "Ban", body, async () => {
    await call("ban", {
      player: knownPlayer || player.value.trim(),
      reason: reason.value,
      seconds: Number(length.value),
    });
    toast("Banned.");
  });
}

export function announce(world = ""): void {
  const text = textBox(true);
  const body = [
    make("p", "id", world ? `To ${world}` : "To every connected client"),
    labelled("Text", text),
  ];
  confirmDialog("Announce", "Send", body, async () => {
    const { clients } = await call("announce", { text: text.value, world });
    toast(`Sent to ${count(clients)} ${clients === 1 ? "client" : "clients"}.`);
  });
}

export const moderationButtons = (player: string) =>
  make(
    "span",
    "tools",
    button("Kick", () => kick(player)),
    button("Ban", () => ban(player), "danger"),
  );

function worldCell(): Live<Player> {
  const link = make("a");
  const update = ({ world, entity }: Player) => {
    link.href = worldLink(world, entity);
    setText(link, world);
  };
  return [link, update];
}

function stateOf(player: Player): string {
  if (!player.entity) return "moving";
  if (!player.connected) return "away";
  return player.spectator ? "watching" : "playing";
}

/** The panel that lists the players of one world, or of all worlds if `world` is "". */
export function playerPanel(signal: AbortSignal, world = ""): HTMLElement {
  const name = (player: Player) =>
    constant(make("a", { href: worldLink(world, player.entity) }, player.id));
  const allWorldsColumns: TableColumn<Player>[] = [
    { title: "Player", className: "name id", text: (player) => player.id },
    { title: "World", className: "name", cell: worldCell },
    { title: "Address", className: "id", text: (player) => player.address },
  ];
  const [list, show] = table<Player>({
    columns: [
      ...(world ? [{ title: "Player", className: "name id", cell: name }] : allWorldsColumns),
      { title: "State", cell: () => badge(stateOf) },
      { title: "", className: "number", cell: (player) => constant(moderationButtons(player.id)) },
    ],
    keyOf: (player) => (world ? `${player.entity} ${player.id}` : player.id),
    empty: "Nobody is here, or nobody matches.",
  });
  const filter = searchBox(world ? "Filter" : "Filter by id, world or address", () => refresh());
  const refresh = poll(signal, 1000, async () =>
    show(await call("players", { filter: filter.value, world })),
  );
  return panel("Players", [filter], list);
}

export function banPanel(signal: AbortSignal): HTMLElement {
  const unbanButton = ({ player }: Ban) =>
    constant(button("Unban", () => call("unban", { player }).then(refresh, showError)));
  const [list, show] = table<Ban>({
    columns: [
      { title: "Player", className: "name id", text: (row) => row.player },
      { title: "Reason", className: "name", text: (row) => row.reason },
      { title: "Since", text: (row) => date(row.since) },
      { title: "Until", text: (row) => (row.until ? date(row.until) : "for good") },
      { title: "", className: "number", cell: unbanButton },
    ],
    keyOf: (row) => row.player,
    empty: "Nobody is banned, or nobody matches.",
  });
  const filter = searchBox("Filter by id or reason", () => refresh());
  const refresh: () => void = poll(signal, 2000, async () =>
    show(await call("bans", { filter: filter.value })),
  );
  return panel("Bans", [filter, button("Ban a player", () => ban())], list);
}
