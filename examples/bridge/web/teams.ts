import { find, h } from "./dom";
import type { Commands } from "./game.gen";
import { button, client, type Station, type With } from "./link";
import { placeName } from "./ship";

const priorities = ["low", "normal", "critical", "emergency"] as const;

export function teamCard(entity: With<"team">, mine: boolean): HTMLElement {
  const { id, team } = entity;
  const crew = client.children(team.station.simulator, "officer");
  const members = crew.filter(({ officer }) => officer.team === id);
  const member = ({ id: officer, officer: { name } }: With<"officer">) =>
    mine
      ? button(
          `${name} ×`,
          "removeOfficer",
          { team: id, officer },
          { class: "chip on", "data-id": officer, "aria-label": `Remove ${name}` },
        )
      : h("span.chip.on", {}, name);
  const free = ({ id: officer, officer: { name } }: With<"officer">) =>
    button(
      `+ ${name}`,
      "addOfficer",
      { team: id, officer },
      { class: "chip", "data-id": officer, "aria-label": `Add ${name}` },
    );

  return h(
    `article.team.${team.station.role}`,
    { "data-id": id },
    h("header", {}, h("h3", {}, team.name), h(`span.priority.${team.priority}`, {}, team.priority)),
    h("p.place", {}, placeName(team.location)),
    h("p.orders", {}, team.orders),
    h("div.chips", {}, members.map(member), mine && crew.filter(({ officer }) => !officer.team).map(free)),
    members.length === 0 && h("p.hint", {}, "With no officers, nothing gets done."),
    mine &&
      h(
        "footer",
        {},
        h("button", { type: "button", onclick: () => openForm(team.station, entity) }, "Edit"),
        button("Clear", "clearTeam", { team: id }),
      ),
  );
}

/** Asks for a team's fields, and sends just those that were changed: the rest keep their defaults, or others' edits. */
export function openForm({ simulator }: Station, editing?: With<"team">): void {
  const dialog = find<HTMLDialogElement>("dialog");
  const team = editing?.team;
  const field = (label: string, control: HTMLElement) => h("label", {}, h("span", {}, label), control);
  const option = (value: string | number, label: string, now?: string | number) =>
    h("option", { value, selected: value === now }, label);
  const standard = () => !team && option("", "Default");

  const places = client
    .children(simulator, "deck")
    .flatMap(({ id }) => [id, ...client.children(id, "room").map(({ id }) => id)]);
  const crew = client
    .children(simulator, "officer")
    .filter(({ officer }) => !officer.team || officer.team === editing?.id);
  const tick = ({ id, officer }: With<"officer">) =>
    h(
      "label",
      {},
      h("input", { type: "checkbox", name: "officers", value: id, checked: officer.team > 0 }),
      officer.name,
    );
  const placeholder = team ? "" : "Default";
  const refusal = h("output");
  const form = h(
    "form",
    {},
    h("h2", {}, team ? "Edit team" : "New team"),
    field(
      "Name",
      h("input", { name: "name", maxlength: 40, autocomplete: "off", placeholder, value: team?.name ?? "" }),
    ),
    field(
      "Location",
      h(
        "select",
        { name: "location" },
        standard(),
        places.map((id) => option(id, placeName(id), team?.location)),
      ),
    ),
    field(
      "Priority",
      h(
        "select",
        { name: "priority" },
        standard(),
        priorities.map((p) => option(p, p, team?.priority)),
      ),
    ),
    field("Orders", h("textarea", { name: "orders", maxlength: 300, rows: 3, placeholder }, team?.orders)),
    h(
      "fieldset",
      {},
      h("legend", {}, team ? "Officers" : "Officers (by default, the first who is free)"),
      crew.map(tick),
    ),
    refusal,
    h(
      "footer",
      {},
      h("button", { type: "button", onclick: () => dialog.close() }, "Cancel"),
      h("button.main", {}, "Send"),
    ),
  ) as HTMLFormElement;

  const before = new FormData(form);
  form.onsubmit = (event) => {
    event.preventDefault();
    const changes = changesOf(before, new FormData(form));
    const sent = editing
      ? client.command("editTeam", { team: editing.id, with: changes })
      : client.command("formTeam", { with: changes });
    form.inert = true;
    sent
      .then(() => form.isConnected && dialog.close())
      .catch((error) => refusal.replaceChildren(error.message))
      .finally(() => form.removeAttribute("inert"));
  };
  dialog.replaceChildren(form);
  dialog.showModal();
}

function changesOf(before: FormData, after: FormData): Commands["editTeam"]["with"] {
  const changed = (name: string) => `${before.getAll(name)}` !== `${after.getAll(name)}`;
  return {
    ...(changed("name") && { name: `${after.get("name")}` }),
    ...(changed("location") && { location: Number(after.get("location")) }),
    ...(changed("priority") && { priority: after.get("priority") as (typeof priorities)[number] }),
    ...(changed("orders") && { orders: `${after.get("orders")}` }),
    ...(changed("officers") && { officers: after.getAll("officers").map(Number) }),
  };
}
