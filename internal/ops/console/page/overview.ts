import { call, poll } from "./api";
import { button, type Live, make, panel, searchBox, setText } from "./dom";
import { combine } from "./entries";
import { failuresLink, reopenButton } from "./failures";
import { byteRate, count, duration, kindOf, worldLink } from "./format";
import { consoleAddress, moveDialog, nodePanel } from "./nodes";
import type { ClusterNode, Game, Totals, World } from "./responses";
import { badge, constant, type TableColumn, table } from "./table";

/** How many readings a tile's graph shows. */
const historyLength = 90;

/** A figure with a small graph of its recent values. */
function tile(
  title: string,
  format: (value: number) => string,
  warnAbove = Infinity,
): Live<number> {
  const figure = make("strong", {}, "–");
  const canvas = make("canvas", { width: 360, height: 64 });
  const pen = canvas.getContext("2d") as CanvasRenderingContext2D;
  const element = make(
    "div",
    { className: "tile", role: "group", ariaLabel: title },
    title,
    figure,
    canvas,
  );
  let values: number[] = [];
  const update = (value: number) => {
    // The first value is doubled, since a line needs two points.
    values = values.length ? [...values.slice(1 - historyLength), value] : [value, value];
    setText(figure, format(value));
    element.classList.toggle("bad", value > warnAbove);
    const top = Math.max(...values) * 1.15 || 1;
    const step = canvas.width / (values.length - 1);
    pen.reset();
    pen.strokeStyle = pen.fillStyle = value > warnAbove ? "#ff7b72" : "#6cb6ff";
    pen.lineWidth = 3;
    for (const [i, v] of values.entries()) pen.lineTo(i * step, 62 - (60 * v) / top);
    pen.stroke();
    pen.lineTo(canvas.width, 64);
    pen.lineTo(0, 64);
    pen.globalAlpha = 0.12;
    pen.fill();
  };
  return [element, update];
}

function tiles(game: Game): Live<Totals> {
  const levels = {
    players: tile("Players", count),
    worlds: tile("Worlds", count),
    saveLag: tile("Save lag", duration, 1000),
  };
  const rates = {
    refused: tile("Refused", (n) => `${count(n)}/s`, 0),
    ...(game.metered && {
      busy: tile("Ticks, of a core", (ms) => `${(ms / 10).toFixed(1)}%`),
      late: tile("Late ticks", (n) => `${count(n)}/s`, 0),
      sent: tile("Sent", byteRate),
      received: tile("Received", byteRate),
    }),
  };
  // Worlds report once a second, so rates are taken over a few seconds to keep them steady.
  let samples: [at: number, totals: Totals][] = [];
  const update = (totals: Totals) => {
    const now = performance.now();
    for (const [name, [, show]] of Object.entries(levels)) show(totals[name as keyof Totals]);
    const [then, before] = samples[0] ?? [];
    samples = [...samples.slice(-2), [now, totals]];
    if (then === undefined || !before || now - then < 500) return;
    for (const [name, [, show]] of Object.entries(rates) as [keyof Totals, Live<number>][]) {
      show((Math.max(0, totals[name] - before[name]) * 1000) / (now - then));
    }
  };
  return [
    make("div", "tiles", ...Object.values({ ...levels, ...rates }).map(([element]) => element)),
    update,
  ];
}

/** A stopped world is not in memory, so it has no page and no figures. */
const isStopped = (world: World) => world.state === "stopped";

const unlessStopped = (text: (world: World) => string) => (world: World) =>
  isStopped(world) ? "–" : text(world);

function worldColumns(
  game: Game,
  consoleFor: (world: World) => string,
  refresh: () => void,
): TableColumn<World>[] {
  const name = (world: World): Live<World> => {
    const label = make("span", "dim");
    const address = isStopped(world) ? failuresLink : worldLink(world.name);
    const link = make("a", { href: consoleFor(world) + address }, world.name);
    return [make("span", {}, link, " ", label), (now) => setText(label, now.label)];
  };
  const state = (world: World): Live<World> => {
    const reopen = isStopped(world) ? [constant(reopenButton(world.name, refresh))] : [];
    return combine(
      make("span", "tools"),
      badge<World>((now) => now.state),
      ...reopen,
    );
  };
  const players = (world: World) => {
    const maxPlayers = game.kinds[kindOf(world.name)]?.maxPlayers;
    const notes = [
      world.away && `${world.away} away`,
      world.spectators && `${world.spectators} watching`,
    ];
    return [
      `${count(world.players)}${maxPlayers ? ` / ${count(maxPlayers)}` : ""}`,
      ...notes.filter(Boolean),
    ].join(" · ");
  };
  const load = (world: World): Live<World> => {
    const max = 1000 / (game.kinds[kindOf(world.name)]?.tickRate ?? 30);
    const meter = make("meter", {
      max,
      low: max / 2,
      high: max * 0.9,
      optimum: 0,
      title: `of ${duration(max)}`,
    });
    meter.hidden = isStopped(world);
    const update = ({ tick }: World) => {
      meter.value = tick;
    };
    return [meter, update];
  };
  const metered: TableColumn<World>[] = [
    {
      title: "Entities",
      className: "number",
      sort: "entities",
      text: unlessStopped((w) => count(w.entities)),
    },
    {
      title: "Tick",
      className: "number",
      sort: "tick",
      text: unlessStopped((w) => duration(w.tick)),
    },
    { title: "Share of its time", cell: load },
    { title: "Worst tick", className: "number", text: unlessStopped((w) => duration(w.worstTick)) },
  ];
  const saveLag = (w: World) => (w.saveLag === null ? "unsaved" : duration(w.saveLag));
  return [
    { title: "World", className: "name", sort: "name", cell: name },
    { title: "State", cell: state },
    { title: "Players", className: "number", sort: "players", text: unlessStopped(players) },
    ...(game.metered ? metered : []),
    { title: "Save lag", className: "number", sort: "saveLag", text: unlessStopped(saveLag) },
  ];
}

export function overview(game: Game, signal: AbortSignal): HTMLElement[] {
  let sort = "players";
  const [figures, showTotals] = tiles(game);
  let nodes: ClusterNode[] = [];
  const [nodesPanel, showNodes] = nodePanel();
  const placement: TableColumn<World>[] = [
    { title: "Node", className: "number", text: (world) => `${world.node}` },
    {
      title: "",
      cell: (world) =>
        constant(isStopped(world) ? make("span") : button("Move", () => moveDialog(world, nodes))),
    },
  ];
  // Only the console of the node that runs a world can show that world's page.
  const consoleFor = (world: World) => {
    const node = nodes.find(({ id }) => id === world.node);
    return node && !node.self ? consoleAddress(node.url) : "";
  };
  const [list, showWorlds] = table<World>({
    columns: [
      ...worldColumns(game, consoleFor, () => refresh()),
      ...(game.clustered ? placement : []),
    ],
    keyOf: (world) => `${world.node} ${isStopped(world)} ${world.name}`,
    empty: "No world is running, or none matches. A world starts when a player joins it.",
    onSort(by) {
      sort = by;
      refresh();
    },
  });
  const filter = searchBox("Filter by name or label", () => refresh());
  const refresh = poll(signal, 1000, async () => {
    if (game.clustered) {
      nodes = await call("nodes");
      showNodes(nodes);
    }
    const answer = await call("worlds", { filter: filter.value, sort, all: true });
    showTotals(answer.totals);
    showWorlds(answer);
  });
  return [
    figures,
    ...(game.clustered ? [nodesPanel] : []),
    panel(game.clustered ? "Worlds on all nodes" : "Worlds", [filter], list),
  ];
}
