import type { Client, Entity } from "orrery";
import type { Components, Types } from "./game.gen";

export type Delve = Client<Types>;
/** An entity that has at least the components K. */
export type With<K extends keyof Components> = Entity<Types, K>;
export type Pen = CanvasRenderingContext2D;
export type ItemKind = Components["item"]["kind"];

export interface Point {
  x: number;
  y: number;
}

export const distance = (a: Point, b: Point) => Math.hypot(b.x - a.x, b.y - a.y);

export const bearing = (from: Point, to: Point) => Math.atan2(to.y - from.y, to.x - from.x);

/** The nearest of some things to a point, if any is within the radius. */
export function nearest<T extends { position: Point }>(things: T[], to: Point, radius: number): T | undefined {
  const near = things.filter(({ position }) => distance(position, to) <= radius);
  return near.sort((a, b) => distance(a.position, to) - distance(b.position, to))[0];
}

/** The items that are directly in something, in a steady order. */
export function itemsIn(client: Delve, holder: number): With<"item">[] {
  const items = client.view("item", "parent").filter(({ parent }) => parent.entity === holder);
  return items.sort((a, b) => a.id - b.id);
}

/** The items that are in something, however deep in bags. */
export function contents(client: Delve, holder: number): With<"item">[] {
  return itemsIn(client, holder).flatMap((e) => (e.item.kind === "bag" ? [e, ...contents(client, e.id)] : [e]));
}

export const potions = (client: Delve) => contents(client, client.self).filter(({ item }) => item.kind === "potion");
