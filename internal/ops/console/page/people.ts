import type { Ban, Player } from "./answers";
import { call, repeat } from "./api";
import { ask, button, complain, type Live, make, panel, search, setText, toast } from "./dom";
import { count, date, worldLink } from "./format";
import { badge, fixed, type Heading, table } from "./table";

const textBox = (required = false, value = "") => make("input", { maxLength: 500, required, value });
const labelled = (label: string, control: HTMLElement) => make("label", {}, label, control);

export function kick(player: string): void {
  const reason = textBox();
  const body = [make("p", "id", player), labelled("Reason, which they are shown", reason)];
  ask("Kick a player", "Kick", body, async () => {
    await call("kick", { player, reason: reason.value });
    toast("Kicked. They can log in again.");
  });
}

const hour = 3600;
const terms = { "1 hour": hour, "1 day": 24 * hour, "7 days": 7 * 24 * hour, "30 days": 720 * hour, "For good": 0 };

export function ban(known = ""): void {
  const [player, reason] = [textBox(true, known), textBox()];
  const term = make("select", {}, ...Object.entries(terms).map(([name, seconds]) => new Option(name, `${seconds}`)));
  const who = known ? make("p", "id", known) : labelled("Player", player);
  const body = [who, labelled("Reason, which they are shown", reason), labelled("Length", term)];
  ask("Ban a player", "Ban", body, async () => {
    await call("ban", { player: known || player.value.trim(), reason: reason.value, seconds: Number(term.value) });
    toast("Banned.");
  });
}

export function announce(world = ""): void {
  const text = textBox(true);
  const body = [make("p", "id", world ? `To ${world}` : "To every connected client"), labelled("Text", text)];
  ask("Announce", "Send", body, async () => {
    const { clients } = await call("announce", { text: text.value, world });
    toast(`Sent to ${count(clients)} ${clients === 1 ? "client" : "clients"}.`);
  });
}

export const sanctions = (player: string) =>
  make(
    "span",
    "tools",
    button("Kick", () => kick(player)),
    button("Ban", () => ban(player), "danger"),
  );

function whereabouts(): Live<Player> {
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

/** The players of one world, or of all. */
export function playerPanel(life: AbortSignal, world = ""): HTMLElement {
  const name = (player: Player) => fixed(make("a", { href: worldLink(world, player.entity) }, player.id));
  const where: Heading<Player>[] = [
    { title: "Player", className: "name id", text: (player) => player.id },
    { title: "World", className: "name", cell: whereabouts },
    { title: "Address", className: "id", text: (player) => player.address },
  ];
  const [list, show] = table<Player>({
    headings: [
      ...(world ? [{ title: "Player", className: "name id", cell: name }] : where),
      { title: "State", cell: () => badge(stateOf) },
      { title: "", className: "number", cell: (player) => fixed(sanctions(player.id)) },
    ],
    keyOf: (player) => (world ? `${player.entity} ${player.id}` : player.id),
    empty: "Nobody is here, or nobody matches.",
  });
  const filter = search(world ? "Filter" : "Filter by id, world or address", () => refresh());
  const refresh = repeat(life, 1000, async () => show(await call("players", { filter: filter.value, world })));
  return panel("Players", [filter], list);
}

export function banPanel(life: AbortSignal): HTMLElement {
  const lift = ({ player }: Ban) => fixed(button("Unban", () => call("unban", { player }).then(refresh, complain)));
  const [list, show] = table<Ban>({
    headings: [
      { title: "Player", className: "name id", text: (row) => row.player },
      { title: "Reason", className: "name", text: (row) => row.reason },
      { title: "Since", text: (row) => date(row.since) },
      { title: "Until", text: (row) => (row.until ? date(row.until) : "for good") },
      { title: "", className: "number", cell: lift },
    ],
    keyOf: (row) => row.player,
    empty: "Nobody is banned, or nobody matches.",
  });
  const filter = search("Filter by id or reason", () => refresh());
  const refresh: () => void = repeat(life, 2000, async () => show(await call("bans", { filter: filter.value })));
  return panel("Bans", [filter, button("Ban a player", () => ban())], list);
}
