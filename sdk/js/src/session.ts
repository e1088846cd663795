import { malformed, OrreryError } from "./error.js";
import type { World } from "./game.js";
import { Mailbox } from "./mailbox.js";
import { type Notice, readNotices } from "./notices.js";
import { Outbox } from "./outbox.js";
import { Reader } from "./reader.js";
import { type Layout, layOut } from "./record.js";
import type { Schema } from "./schema.js";
import { Signal } from "./signal.js";
import { type Change, View } from "./view.js";

const protocol = 1;
const updateTag = 1;
const jsonTag = 0x7b; // "{"
const joinWithinMs = 15_000;

type Welcome = { type: "welcome"; protocol: number; player: string; token?: string; schema: Partial<Schema> };
type Enter = { type: "enter"; epoch: number; self: number; side?: number; rolledBack?: boolean } & World;
type Refused = { type: "refused"; code: string; reason: string; command?: number };
type Goodbye = { type: "goodbye"; code: string; reason: string; retry?: boolean };

/** What the welcome brings. It lasts as long as the connection. */
interface Seat {
  readonly player: string;
  readonly token: string;
  readonly schema: Schema;
  readonly layouts: Layout[];
  readonly outbox: Outbox;
  readonly mailboxes: Map<string, Mailbox>;
}

/** What an enter brings. It lasts until the next one has had an update. */
interface Place {
  readonly epoch: number;
  readonly self: number;
  readonly world: World;
  readonly rolledBack: boolean;
  readonly view: View;
}

export type Send = (message: string | Uint8Array<ArrayBuffer>) => void;

/**
 * One connection's side of the protocol. It has no socket and no clock: its owner hands it each message with the
 * time, calls `poll` when it is `due`, and closes the socket when it has `ended`.
 */
export class Session {
  readonly welcomed = new Signal<[token: string]>();
  readonly entered = new Signal<[{ rolledBack: boolean }]>();
  readonly changed = new Signal<[Change]>();
  readonly updated = new Signal<[]>();
  readonly refused = new Signal<[OrreryError]>();
  readonly ended = new Signal<[OrreryError]>();
  /** Why the session ended, once it has. Nothing is sent or received after that. */
  error: OrreryError | undefined;

  readonly #send: Send;
  readonly #results = new Map<number, (error?: OrreryError) => void>(); // by command number
  #joinBy: number; // infinite from the first update on
  #seat: Seat | undefined;
  #place: Place | undefined; // what the game sees
  #latest: Place | undefined; // what updates are for; it takes over with its first, so that no frame is blank

  constructor(send: Send, now: number) {
    this.#send = send;
    this.#joinBy = now + joinWithinMs;
  }

  get seat(): Seat {
    return this.#seat ?? malformed("it came before the welcome");
  }

  get place(): Place {
    return this.#place ?? malformed("it came before any world");
  }

  get due(): number {
    return this.error ? Infinity : Math.min(this.#joinBy, this.#seat?.outbox.due ?? Infinity);
  }

  hello(game: string, params: Record<string, string> | undefined, token?: string): void {
    this.#send(JSON.stringify({ type: "hello", protocol, game, token, params }));
  }

  receive(message: Uint8Array, now: number): void {
    if (this.error) return;
    try {
      const r = new Reader(message);
      if (message[0] === jsonTag) this.#json(JSON.parse(r.text(r.left)), now);
      else if (r.bits(8) === updateTag) this.#update(r, now);
    } catch (error) {
      this.end(
        new OrreryError("malformed", `the server sent a message that cannot be read: ${(error as Error).message}`),
      );
    }
    // A hidden tab's timers may run once a minute, but its messages still arrive.
    this.poll(now);
  }

  poll(now: number): void {
    if (now >= this.#joinBy) this.end(new OrreryError("timeout", "the server did not answer in time", true));
    if (!this.error) this.#seat?.outbox.poll(now);
  }

  input(name: string, value: unknown, now: number): void {
    this.seat.outbox.hold(name, value);
    this.poll(now);
  }

  command(name: string, value: unknown, now: number): Promise<void> {
    return new Promise((resolve, reject) => {
      if (this.error) throw this.error;
      this.#results.set(this.seat.outbox.command(name, value, now), (error) => (error ? reject(error) : resolve()));
    });
  }

  /** Says whether the player is at the page. Leaving it lets go of every input. */
  focus(present: boolean, now: number): void {
    if (present) this.#seat?.outbox.resume();
    else if (!this.error) this.#seat?.outbox.release(now);
  }

  /** Ends the session. The first reason stands, and the view stays as it was. */
  end(error: OrreryError): void {
    if (this.error) return;
    this.error = error;
    this.#abandonCommands(error);
    this.ended.emit(error);
  }

  #json(message: Welcome | Enter | Refused | Goodbye, now: number): void {
    if (message.type === "welcome") this.#welcome(message, now);
    else if (message.type === "enter") this.#enter(message);
    else if (message.type === "refused") this.#refuse(message);
    else if (message.type === "goodbye") this.end(new OrreryError(message.code, message.reason, message.retry));
  }

  #welcome(welcome: Welcome, now: number): void {
    if (welcome.protocol !== protocol) {
      const reason = `the server speaks protocol ${welcome.protocol}, and this client ${protocol}`;
      this.end(new OrreryError("protocol", reason));
      return;
    }
    const { components, inputs, commands, messages } = welcome.schema;
    const schema = {
      components: components ?? [],
      inputs: inputs ?? [],
      commands: commands ?? [],
      messages: messages ?? [],
    };
    this.#seat = {
      player: welcome.player,
      token: welcome.token ?? "",
      schema,
      layouts: schema.components.map(layOut),
      outbox: new Outbox(schema, this.#send, now),
      mailboxes: new Map(schema.messages.map(({ name }) => [name, new Mailbox()])),
    };
    this.welcomed.emit(this.#seat.token);
  }

  #enter({ epoch, kind, key, tickRate, self, side = 0, rolledBack = false }: Enter): void {
    if (!(tickRate > 0)) malformed("its tick rate is not positive");
    const view = new View(this.seat.layouts, side, tickRate);
    const untold = this.#latest !== this.#place && this.#latest?.rolledBack === true;
    this.#latest = { epoch, self, world: { kind, key, tickRate }, rolledBack: rolledBack || untold, view };
    this.#place ??= this.#latest;
    this.seat.outbox.enter(epoch, tickRate);
    this.#abandonCommands(new OrreryError("rolledBack", "the world went back to its last save before it answered"));
  }

  #refuse({ code, reason, command }: Refused): void {
    const error = new OrreryError(code, reason);
    if (command) {
      this.#settle(command, error);
      return;
    }
    // It may have been a key coming up, which nothing else would send again.
    if (code === "flood" || code === "busy") this.#seat?.outbox.resend();
    if (this.refused.empty) console.warn(`orrery: the server refused a message: ${reason}`);
    this.refused.emit(error);
  }

  // All of an update is read before any of it is applied, so a bad one leaves the view whole.
  #update(r: Reader, now: number): void {
    const { outbox, schema } = this.seat;
    outbox.ack++;
    const latest = this.#latest;
    if (r.uvarint() !== latest?.epoch) return;
    const { view } = latest;
    const tick = view.tick + r.uvarint();
    const cells = view.slots.read(r, tick);
    const notices = readNotices(r, schema.messages);

    this.#joinBy = Infinity;
    const entering = latest !== this.#place && tick > 0; // at tick 0 it only brings the notices before a goodbye
    // An id may mean another entity now, so all of the old ones leave.
    const left: Change[] = entering ? this.place.view.states().map((before) => ({ before })) : [];
    if (entering) this.#place = latest;
    this.changed.emitAll([...left, ...view.apply(cells, tick, now)].map((change) => [change]));
    if (entering) this.entered.emit({ rolledBack: latest.rolledBack });
    for (const notice of notices) this.#notice(notice);
    this.updated.emit();
  }

  #notice(notice: Notice): void {
    if ("name" in notice) this.seat.mailboxes.get(notice.name)?.deliver(notice.value, notice.from);
    else this.#settle(notice.command, notice.error ? new OrreryError("rejected", notice.error) : undefined);
  }

  #abandonCommands(error: OrreryError): void {
    for (const command of this.#results.keys()) this.#settle(command, error);
  }

  #settle(command: number, error: OrreryError | undefined): void {
    this.#results.get(command)?.(error);
    this.#results.delete(command);
  }
}
