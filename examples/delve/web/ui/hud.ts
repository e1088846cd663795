import { type Delve, potions } from "../delve";
import { attempt, capitalised, clock, find, setText, toast } from "./dom";

/** Shows what is wrong with the connection, or with "" that nothing is. */
export const banner = (text: string) => setText("#banner", text);

/** Keeps the player's card, their goal and the connection banner up to date. */
export function showHud(client: Delve): void {
  client.onState(
    (state) => state !== "closed" && banner(state === "reconnecting" ? "Connection lost. Reconnecting…" : ""),
  );
  client.onClose((error) => banner(`Disconnected: ${error.reason}. Reload to play on.`));
  client.onEnter(({ cause }) => cause === "rollback" && toast("The world went back to its last save."));
  client.onAnnouncement((text) => toast(text));
  client.onMessage("notice", ({ text }) => toast(text));
  client.onMessage("result", ({ escaped, gold, kills, seconds }) => {
    toast(
      escaped ? `Run over: ${gold} gold brought out and ${kills} slain, in ${clock(seconds)}.` : "Nobody came back up.",
    );
  });

  const name = find<HTMLInputElement>("#name");
  name.addEventListener("change", () => {
    attempt(client.command("rename", { name: name.value }));
    name.blur();
  });
  find("#leave").addEventListener("click", () => attempt(client.command("leaveQueue", {})));

  const refresh = () => {
    const self = client.entity(client.self);
    const { hp, max } = self?.health ?? { hp: 0, max: 100 };
    const atRisk = self?.delver?.fate === "delving" && self.delver.gold;
    if (document.activeElement !== name) name.value = self?.name?.text ?? "";
    document.body.dataset.world = client.world.kind;
    find("#health i").style.width = `${(100 * hp) / max}%`;
    find("#leave").hidden = !self?.queued;
    setText("#health span", self?.health ? `${hp} / ${max}` : "watching");
    setText("#gold", `${self?.purse?.gold ?? 0}${atRisk ? ` + ${atRisk}` : ""} gold`);
    const count = potions(client).length;
    setText("#potions", count === 1 ? "1 potion" : `${count} potions`);
    setText("#goal span", capitalised(goal(client)));
  };
  refresh();
  setInterval(refresh, 100);
}

function goal(client: Delve): string {
  const self = client.entity(client.self);
  const run = client.resource("run");
  if (self?.queued) return "Waiting for a partner. If nobody comes, a bot will.";
  if (client.world.kind === "hub" && self?.streak)
    return `The Warden will now take you to level ${self.streak.escapes + 1}.`;
  if (client.world.kind === "hub") return "Talk to the Warden, north of the fountain, to go delving.";
  if (client.world.kind === "wilds") return `${client.world.key}: what you drop here stays here.`;
  if (self?.delver?.fate === "escaped") return "You escaped with your loot!";
  if (self?.delver?.fate === "fallen") return "You have fallen, and dropped your loot.";
  if (run.stage === "gathering") return "Down you go…";
  const task =
    run.stage === "seeking" ? "Find the lever, in the north-east" : "Run for the stairs, north of the great hall";
  return `Level ${run.depth + 1} · ${task} · ${clock(Math.max(0, run.deadline - client.time) / 1000)}`;
}
