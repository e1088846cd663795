import { expect, test } from "vitest";
import { Stage } from "./stage.js";

test("an operator's announcement reaches the page until it unsubscribes", () => {
  const s = new Stage();
  s.update();
  const heard: string[] = [];
  const unsubscribe = s.client.onAnnouncement((text) => heard.push(text));
  s.say({ type: "announcement", text: "Back in five minutes" });
  unsubscribe();
  s.say({ type: "announcement", text: "Back now" });
  expect(heard).toEqual(["Back in five minutes"]);
  expect(s.client.state).toBe("connected");
});
