import { h } from "./dom";
import { button, client, type With } from "./link";

export const titles = {
  damage: "Damage control",
  security: "Security",
  medical: "Medical",
  director: "Flight director",
};
export const roles = ["damage", "security", "medical"] as const;
const troubles = { damage: "Damage", security: "Intruders", medical: "Casualties", director: "" };

/** Names a deck, or a room with its deck. */
export function placeName(id: number): string {
  const place = client.entity(id);
  return place?.room ? `${place.room.name}, ${placeName(place.parent?.entity ?? 0)}` : (place?.deck?.name ?? "");
}

/** A cutaway of a ship. It has whatever the server lets this player see, and for the director, buttons. */
export function cutaway(ship: number, directing: boolean): HTMLElement {
  const teams = client.children(ship, "team");
  const markers = (id: number) =>
    teams
      .filter(({ team }) => team.location === id)
      .map(({ team }) => h(`span.marker.${team.station.role}`, { title: team.name }, team.name));

  const strike = (target: number, role: (typeof roles)[number], where: string) =>
    directing &&
    button(
      `+ ${troubles[role]}`,
      "strike",
      { target, role, severity: 35 },
      { class: `small ${role}`, "aria-label": `${troubles[role]}: ${where}` },
    );

  const faults = (id: number) => client.children(id, "fault").map(gauge);
  const room = ({ id, room }: With<"room">) =>
    h(
      "section.room",
      { "aria-label": room.name },
      h("h4", {}, room.name),
      client
        .children(id, "system")
        .map(({ id, system }) =>
          h("div.system", {}, h("span", {}, system.name), strike(id, "damage", system.name), faults(id)),
        ),
      faults(id),
      h("div.markers", {}, markers(id)),
      directing && h("div.strikes", {}, strike(id, "security", room.name), strike(id, "medical", room.name)),
    );

  const deck = ({ id, deck }: With<"deck">) =>
    h("div.deck", {}, h("header", {}, h("h3", {}, deck.name), markers(id)), client.children(id, "room").map(room));
  return h("div.ship", {}, client.children(ship, "deck").map(deck));
}

function gauge({ fault: { role, severity } }: With<"fault">): HTMLElement {
  const left = Math.max(severity, 1);
  return h(`div.fault.${role}`, { style: `--left: ${left}%` }, h("span", {}, troubles[role]), h("b", {}, `${left}%`));
}
