import type { Game, Kind, Survey } from "./answers";
import { call, Refusal, repeat } from "./api";
import { bars } from "./bars";
import { button, complain, type Live, make, panel, setText } from "./dom";
import { entityList, legend } from "./entities";
import { byteRate, count, duration, kindOf, worldLink } from "./format";
import { inspector, resources } from "./inspector";
import { WorldMap } from "./map";
import { announce, playerPanel } from "./people";
import { badge } from "./table";

/** The world's name and clock, and the buttons that stop it. It is given the reason when there is no survey. */
function titleBar(world: string, kind: Kind, refresh: () => void): Live<Survey | string> {
  const order = (action: string) => () => call("order", { world, action }).then(refresh, complain);
  const [pause, resume] = [button("Pause", order("pause")), button("Resume", order("resume"), "primary")];
  const step = button("Step", order("step"));
  const [state, showState] = badge<string>((text) => text);
  const figures = make("span", "dim figures");
  const tools = make("span", "tools", pause, resume, step);
  tools.append(button("Announce here", () => announce(world)));
  resume.hidden = true;
  const update = (survey: Survey | string) => {
    tools.hidden = typeof survey === "string";
    if (typeof survey === "string") {
      showState("unreachable");
      return setText(figures, survey);
    }
    showState(survey.paused ? "paused" : survey.stopped ? "standing still" : "running");
    [pause.hidden, resume.hidden] = [survey.paused, !survey.paused];
    const time = `${(survey.time / kind.tickRate).toFixed(2)} s, step ${count(survey.time)}`;
    setText(figures, `${count(survey.entities)} entities · ${kind.tickRate} Hz · world time ${time}`);
  };
  return [make("div", "title", make("h1", {}, world), state, figures, tools), update];
}

function costs(game: Game): [time: HTMLElement, bytes: HTMLElement, show: (survey: Survey) => void] {
  const [time, showTime] = bars(duration, game.metered ? "No tick has run lately." : "Metrics are off.");
  const [bytes, showBytes] = bars(byteRate, "Nothing has been sent lately.");
  const show = ({ times, bytes: { over, components } }: Survey) => {
    if (times) {
      const engine = times.busy - Object.values(times.code).reduce((sum, ms) => sum + ms, 0);
      showTime({ over: times.ticks, amounts: { ...times.code, "(engine)": engine } });
    }
    showBytes({ over: over / 1000, amounts: components ?? {} });
  };
  const note = (text: string) => [make("span", "dim", text)];
  return [panel("Time by system", note("a tick"), time), panel("Bytes by component", note("all clients"), bytes), show];
}

/** One world's page. `choose` shows an entity in the inspector, or the list of them for 0. */
export function worldPage(game: Game, world: string, life: AbortSignal) {
  const kind = game.kinds[kindOf(world)] ?? { tickRate: 30, maxPlayers: 0, sectorSize: 256, side: 0 };
  const open = (entity: number) => location.assign(worldLink(world, entity));
  const map = new WorldMap(world, kind, { pick: open, moved: () => refresh() });
  const [title, showTitle] = titleBar(world, kind, () => refresh());
  const [key, showKey] = legend(game);
  const [time, bytes, showCosts] = costs(game);
  const list = entityList(game, open);
  list.filter.onchange = () => refresh();

  const refresh = repeat(life, 200, async () => {
    const survey = await call("world", { world, view: map.view, with: list.filter.value }).catch((error) => {
      if (error instanceof Refusal) showTitle(error.message);
      throw error;
    });
    for (const show of [showTitle, showKey, showCosts, list.show]) show(survey);
    map.show(survey);
    return Math.max(200, survey.entities / 100); // each survey costs the world a copy of its positions
  });

  const side = make("div", "side");
  const find = make("input", {
    className: "find",
    placeholder: "Go to id",
    ariaLabel: "Go to id",
    inputMode: "numeric",
  });
  find.onkeydown = (event) => {
    if (event.key === "Enter" && /^#?\d+$/.test(find.value)) open(Number(find.value.replace("#", "")));
  };
  let looking = new AbortController();
  const choose = (entity: number) => {
    looking.abort();
    looking = new AbortController();
    map.selected = entity;
    map.redraw();
    if (!entity) {
      return side.replaceChildren(panel("Entities", [find, button("Resources", () => open(resources))], list.element));
    }
    const body = inspector({ game, world, entity, open }, AbortSignal.any([life, looking.signal]));
    const name = entity === resources ? "Resources" : `Entity ${entity}`;
    side.replaceChildren(panel(name, [button("All entities", () => open(0))], body));
  };
  const chart = panel("Map", [key], map.element);
  return { elements: [title, make("div", "world", chart, side, time, bytes, playerPanel(life, world))], choose };
}
