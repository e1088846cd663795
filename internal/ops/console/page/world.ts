import { CallError, call, poll } from "./api";
import { bars } from "./bars";
import { button, type Live, make, panel, setText, showError } from "./dom";
import { entityList, legend } from "./entities";
import { byteRate, count, duration, kindOf, worldLink } from "./format";
import { inspector, resourceHolder } from "./inspector";
import { WorldMap } from "./map";
import { announce, playerPanel } from "./players";
import type { Game, Kind, WorldReport } from "./responses";
import { badge } from "./table";

/**
 * The world's name and clock, with buttons to pause and step it. When there is no report, it is
 * updated with the error's text.
 */
function titleBar(world: string, kind: Kind, refresh: () => void): Live<WorldReport | string> {
  const control = (action: string) => () =>
    call("order", { world, action }).then(refresh, showError);
  const pause = button("Pause", control("pause"));
  const resume = button("Resume", control("resume"), "primary");
  const step = button("Step", control("step"));
  const [state, showState] = badge<string>((text) => text);
  const figures = make("span", "dim figures");
  const tools = make("span", "tools", pause, resume, step);
  tools.append(button("Announce here", () => announce(world)));
  resume.hidden = true;
  const update = (report: WorldReport | string) => {
    tools.hidden = typeof report === "string";
    if (typeof report === "string") {
      showState("unreachable");
      setText(figures, report);
      return;
    }
    showState(report.paused ? "paused" : report.stopped ? "standing still" : "running");
    pause.hidden = report.paused;
    resume.hidden = !report.paused;
    const time = `${(report.time / kind.tickRate).toFixed(2)} s, step ${count(report.time)}`;
    setText(
      figures,
      `${count(report.entities)} entities · ${kind.tickRate} Hz · world time ${time}`,
    );
  };
  return [make("div", "title", make("h1", {}, world), state, figures, tools), update];
}

function costPanels(
  game: Game,
): [time: HTMLElement, bytes: HTMLElement, show: (report: WorldReport) => void] {
  const [time, showTime] = bars(
    duration,
    game.metered ? "No tick has run lately." : "Metrics are off.",
  );
  const [bytes, showBytes] = bars(byteRate, "Nothing has been sent lately.");
  const show = ({ times, bytes: { over, components } }: WorldReport) => {
    if (times) {
      const engine = times.busy - Object.values(times.code).reduce((sum, ms) => sum + ms, 0);
      showTime({ over: times.ticks, amounts: { ...times.code, "(engine)": engine } });
    }
    showBytes({ over: over / 1000, amounts: components ?? {} });
  };
  const note = (text: string) => [make("span", "dim", text)];
  return [
    panel("Time by system", note("a tick"), time),
    panel("Bytes by component", note("all clients"), bytes),
    show,
  ];
}

/**
 * One world's page. Its `select` shows an entity in the inspector, or the list of entities for 0.
 */
export function worldPage(game: Game, world: string, signal: AbortSignal) {
  const kind = game.kinds[kindOf(world)] ?? {
    tickRate: 30,
    maxPlayers: 0,
    sectorSize: 256,
    side: 0,
  };
  const open = (entity: number) => location.assign(worldLink(world, entity));
  const map = new WorldMap(world, kind, { pick: open, moved: () => refresh() });
  const [title, showTitle] = titleBar(world, kind, () => refresh());
  const [legendElement, showLegend] = legend(game);
  const [time, bytes, showCosts] = costPanels(game);
  const list = entityList(game, open);
  list.filter.onchange = () => refresh();

  const refresh = poll(signal, 200, async () => {
    const report = await call("world", { world, view: map.view, with: list.filter.value }).catch(
      (error) => {
        if (error instanceof CallError) showTitle(error.message);
        throw error;
      },
    );
    for (const show of [showTitle, showLegend, showCosts, list.show]) show(report);
    map.show(report);
    // Poll large worlds less often, since each report makes the world copy its positions.
    return Math.max(200, report.entities / 100);
  });

  const side = make("div", "side");
  const idBox = make("input", {
    className: "find",
    placeholder: "Go to id",
    ariaLabel: "Go to id",
    inputMode: "numeric",
  });
  idBox.onkeydown = (event) => {
    if (event.key === "Enter" && /^#?\d+$/.test(idBox.value)) {
      open(Number(idBox.value.replace("#", "")));
    }
  };
  let inspectorController = new AbortController();
  const select = (entity: number) => {
    inspectorController.abort();
    inspectorController = new AbortController();
    map.selected = entity;
    map.redraw();
    if (!entity) {
      const tools = [idBox, button("Resources", () => open(resourceHolder))];
      side.replaceChildren(panel("Entities", tools, list.element));
      return;
    }
    const body = inspector(
      { game, world, entity, open },
      AbortSignal.any([signal, inspectorController.signal]),
    );
    const name = entity === resourceHolder ? "Resources" : `Entity ${entity}`;
    side.replaceChildren(panel(name, [button("All entities", () => open(0))], body));
  };
  const mapPanel = panel("Map", [legendElement], map.element);
  return {
    elements: [
      title,
      make("div", "world", mapPanel, side, time, bytes, playerPanel(signal, world)),
    ],
    select,
  };
}
