import { items } from "../art/items";
import { monsters } from "../art/monsters";
import { heroes, residents } from "../art/people";
import { flash, type Sprite, stand } from "../art/sprite";
import type { ItemKind, Pen, Point, With } from "../delve";
import type { Posture } from "./poses";

const swingTime = 180;
/** How far below their position somebody's feet are. */
const feet = 5;
/** Where each hat's brim comes, from the feet. */
const brims: Partial<Record<ItemKind, number>> = { hat: -10, helm: -8, crown: -11 };

export function drawShadow(pen: Pen, { x, y }: Point, width: number): void {
  pen.fillStyle = "#14111f50";
  pen.fillRect(x - width / 2, y + feet - 2, width, 2);
  pen.fillRect(x - width / 2 + 2, y + feet - 3, width - 4, 4);
}

export function drawPerson(pen: Pen, person: With<"position">, worn: ItemKind[], posture: Posture, now: number): void {
  const looks = person.resident ? residents[person.resident.role] : heroes;
  const frames = looks[(person.hero?.colour ?? person.id) % looks.length];
  const step = now - posture.movedAt < 100 ? ([1, 2, 3, 2][Math.floor(now / 100) % 4] ?? 0) : 0;
  const picture = frames?.[step];
  if (!picture || person.delver?.fate === "escaped") return;
  drawShadow(pen, person.position, 12);
  pen.save();
  pen.translate(person.position.x, person.position.y + feet - Number(step === 2));
  pen.scale(posture.facing, 1);
  if (person.delver?.fate === "fallen") pen.transform(0, -1, 1, 0, 7, -4);
  if (worn.includes("cloak")) stand(pen, items.cloak, -3, -1);
  stand(pen, hurt(picture, posture, now), 0, 0);
  for (const kind of worn) {
    const brim = brims[kind];
    if (brim) stand(pen, items[kind], 0, brim);
    else if (kind !== "cloak") drawWeapon(pen, items[kind], posture, now);
  }
  pen.restore();
  if (posture.move === "blow") drawSwing(pen, person.position, posture, 21, "#ffffff", now);
}

export function drawMonster(
  pen: Pen,
  { id, position, monster }: With<"position" | "monster">,
  posture: Posture,
  now: number,
): void {
  const frames = monsters[monster.kind];
  const flies = monster.kind === "bat" || monster.kind === "wraith";
  const restless = flies || monster.kind === "slime" || now - posture.movedAt < 100;
  const picture = frames[restless ? Math.floor(now / (monster.kind === "bat" ? 110 : 240) + id) % frames.length : 0];
  if (!picture) return;
  drawShadow(pen, position, flies ? 8 : picture.width - 2);
  pen.save();
  pen.translate(position.x, position.y + feet - (flies ? 4 + Math.sin(now / 200 + id) : 0));
  pen.scale(posture.facing, 1);
  if (posture.move === "windUp") pen.transform(1.1, 0, 0.2, 0.9, Math.sin(now / 20) / 2, 0);
  stand(pen, hurt(picture, posture, now), 0, 0);
  pen.restore();
  if (posture.move === "blow") drawSwing(pen, position, posture, 17, "#ff6a6a", now);
}

const hurt = (picture: Sprite, { hurtAt }: Posture, now: number) => (now - hurtAt < 90 ? flash(picture) : picture);

function drawWeapon(pen: Pen, weapon: Sprite, { move, moveAt, angle, facing }: Posture, now: number): void {
  const progress = (now - moveAt) / swingTime;
  const aim = Math.PI / 2 + (facing > 0 ? angle : Math.PI - angle);
  pen.save();
  pen.translate(6, -4);
  if (progress < 1) pen.rotate(aim + (move === "blow" ? 2.4 * progress - 1.2 : 0));
  stand(pen, weapon, 0, 3);
  pen.restore();
}

// A crescent that thins as it fades.
function drawSwing(
  pen: Pen,
  { x, y }: Point,
  { angle, moveAt }: Posture,
  radius: number,
  colour: string,
  now: number,
): void {
  const left = 1 - Math.max(0, now - moveAt) / swingTime;
  if (left <= 0) return;
  const back = 3 + 5 * left;
  pen.save();
  pen.translate(x, y - 2);
  pen.rotate(angle);
  pen.beginPath();
  pen.arc(0, 0, radius, -1.1, 1.1);
  pen.ellipse(
    radius * Math.cos(1.1),
    0,
    Math.max(0, radius * (1 - Math.cos(1.1)) - back),
    radius * Math.sin(1.1),
    0,
    Math.PI / 2,
    -Math.PI / 2,
    true,
  );
  Object.assign(pen, { fillStyle: colour, globalAlpha: Math.min(1, 2 * left) });
  pen.fill();
  pen.restore();
}
