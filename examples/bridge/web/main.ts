import { find, h, patch } from "./dom";
import { addPlayer, button, client, type Station, send, type With } from "./link";
import { cutaway, roles, titles } from "./ship";
import { openForm, teamCard } from "./teams";

const duties = { damage: "Repair systems", security: "Detain intruders", medical: "Treat casualties" };
const simulators = () => client.view("simulator").sort((a, b) => a.id - b.id);

function lobby(): HTMLElement {
  const seat = (station: Station, duty: string) =>
    h(
      `button.seat.${station.role}`,
      { onclick: () => send("sit", { station }) },
      h("b", {}, titles[station.role]),
      duty,
    );
  return h(
    "main.lobby",
    {},
    h("h2", {}, "Control room"),
    seat({ simulator: 0, role: "director" }, "Launch simulators, make trouble, and see everything"),
    simulators().map(({ id, simulator }) =>
      h(
        "section",
        { "data-id": id, "aria-label": simulator.name },
        h("h2", {}, simulator.name),
        h(
          "div.seats",
          {},
          roles.map((role) => seat({ simulator: id, role }, duties[role])),
        ),
      ),
    ),
  );
}

function stationScreen(station: Station): HTMLElement {
  const teams = client.children(station.simulator, "team");
  const crew = client.children(station.simulator, "officer");
  const free = crew.filter(({ officer }) => !officer.team).length;
  return h(
    "main.console",
    {},
    cutaway(station.simulator, false),
    h(
      "aside",
      {},
      h(
        "header",
        {},
        h("h2", {}, "Teams"),
        h("span.hint", {}, `${free} of ${crew.length} officers free`),
        h("button.main", { onclick: () => openForm(station) }, "New team"),
      ),
      teams.map((team) => teamCard(team, true)),
      teams.length === 0 && h("p.empty", {}, "No teams yet. Form one, and send it where there is trouble."),
    ),
  );
}

function directorScreen(): HTMLElement {
  const launch = (event: Event) => {
    event.preventDefault();
    const form = event.target as HTMLFormElement;
    send("launch", { name: `${new FormData(form).get("name")}` });
    form.reset();
  };
  const name = h("input", { name: "name", maxlength: 40, autocomplete: "off", placeholder: "Name a new simulator" });
  return h(
    "main",
    {},
    h("form.launch", { onsubmit: launch }, name, h("button.main", {}, "Launch")),
    simulators().map(overview),
  );
}

function overview({ id, simulator }: With<"simulator">): HTMLElement {
  const seated = client.view("station").filter(({ station }) => station.simulator === id);
  const teams = client.children(id, "team");
  const count = (role: string) => seated.filter(({ station }) => station.role === role).length;
  const retire = () => confirm(`Retire ${simulator.name}, with its teams?`) && send("retire", { simulator: id });
  return h(
    "section.simulator",
    { "data-id": id, "aria-label": simulator.name },
    h(
      "header",
      {},
      h("h2", {}, simulator.name),
      roles.map((role) =>
        h(`span.chip.${role}${count(role) ? ".on" : ""}`, {}, `${titles[role]}: ${count(role)} seated`),
      ),
      h("button", { onclick: retire }, "Retire"),
    ),
    h(
      "div.console",
      {},
      cutaway(id, true),
      h(
        "aside",
        {},
        teams.map((team) => teamCard(team, false)),
        teams.length === 0 && h("p.empty", {}, "No teams are out."),
      ),
    ),
  );
}

function render(): void {
  const station = client.entity(client.self)?.station;
  const paused = client.resource("clock").paused;
  const directing = station?.role === "director";
  const bar = h(
    "nav",
    {},
    h("h1", {}, station ? titles[station.role] : "Bridge"),
    h("span.ship-name", {}, station ? client.entity(station.simulator)?.simulator?.name : "Choose a station"),
    paused && h("strong.paused", {}, "Paused"),
    h("button.quiet", { onclick: addPlayer }, "Add a player in a new tab"),
    directing && button(paused ? "Resume" : "Pause", "pause", { paused: !paused }),
    station && button("Leave station", "stand", {}),
  );
  document.body.className = station?.role ?? "";
  if (!station) find<HTMLDialogElement>("dialog").close();
  patch(find("#screen"), h("div", {}, bar, !station ? lobby() : directing ? directorScreen() : stationScreen(station)));
}

// The page is a function of the view, drawn again in the frame after any change.
let frame = 0;
function renderSoon(): void {
  cancelAnimationFrame(frame);
  frame = requestAnimationFrame(render);
}
client.onUpdate(renderSoon);
render();
