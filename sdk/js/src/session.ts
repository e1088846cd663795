import { mismatch } from "./compatible.js";
import type { Enter, Refusal, Welcome } from "./control.js";
import { malformed, OrreryError } from "./error.js";
import type { Game } from "./game.js";
import { Mailbox } from "./mailbox.js";
import { type Notice, readNotices } from "./notices.js";
import { Outbox } from "./outbox.js";
import { type Cause, type Place, succeed } from "./place.js";
import { Reader } from "./reader.js";
import { type Layout, layOut } from "./record.js";
import type { Schema } from "./schema.js";
import { Signal } from "./signal.js";
import { type Change, View } from "./view.js";

const protocol = 1;
const frameTag = 1;
const noFrameTag = 2;
const jsonTag = 0x7b; // "{"

export type ConnectionState = "connected" | "reconnecting" | "closed";

/** What a welcome brings. It lasts until the next. */
interface Seat {
  readonly player: string;
  readonly token: string;
  readonly schema: Schema;
  readonly layouts: Layout[];
}

export type Send = (message: string | Uint8Array<ArrayBuffer>) => void;

/**
 * A client's side of the protocol, from one connection to the next. It has no socket and no clock: its owner starts
 * each connection with `hello`, hands it each message with the time, and calls `poll` when it is `due`.
 */
export class Session {
  readonly welcomed = new Signal<[player: string, token: string]>();
  readonly entered = new Signal<[{ cause: Cause }]>();
  readonly changed = new Signal<[Change]>();
  readonly updated = new Signal<[]>();
  readonly refused = new Signal<[OrreryError]>();
  /** The server has said goodbye, and that another connection may help. */
  readonly dismissed = new Signal<[OrreryError]>();
  readonly stateChanged = new Signal<[ConnectionState]>();
  readonly ended = new Signal<[OrreryError]>();
  /** It is "connected" from a connection's first frame on. */
  state: ConnectionState = "reconnecting";
  /** Why the session ended, once it has. Nothing is sent or received after that. */
  error: OrreryError | undefined;

  readonly #id = 1 + Math.floor(Math.random() * 1e15);
  readonly #game: string;
  readonly #send: Send;
  readonly #outbox: Outbox;
  readonly #mailboxes = new Map<string, Mailbox>();
  #expected: Schema | undefined;
  #heard = 0; // notices, since the last welcome that was not resumed
  #missed = false; // there has been such a welcome, and its commands are yet to be given up on
  #seat: Seat | undefined;
  #place: Place | undefined; // what the game sees
  #latest: Place | undefined; // what frames are for; it takes over with its first, so that the screen is never blank

  constructor(game: Game, send: Send) {
    this.#game = game.name;
    this.#expected = game.schema;
    this.#send = send;
    this.#outbox = new Outbox(send);
  }

  get seat(): Seat {
    return this.#seat ?? malformed("it came before the welcome");
  }

  get place(): Place {
    return this.#place ?? this.#latest ?? malformed("it came before any world");
  }

  get due(): number {
    return this.#outbox.due;
  }

  mailbox(name: string): Mailbox {
    const mailbox = this.#mailboxes.get(name) ?? new Mailbox();
    this.#mailboxes.set(name, mailbox);
    return mailbox;
  }

  hello(login: object): void {
    const progress = { epoch: this.#latest?.epoch ?? 0, heard: this.#heard, commands: this.#outbox.lastSent };
    this.#send(JSON.stringify({ type: "hello", protocol, game: this.#game, ...login, session: this.#id, ...progress }));
  }

  /** Says that the connection has ended, so inputs and commands wait for the next. */
  disconnect(): void {
    this.#outbox.phase = "away";
    this.#become("reconnecting");
  }

  receive(message: Uint8Array, now: number): void {
    if (this.error) return;
    try {
      const r = new Reader(message);
      if (message[0] === jsonTag) this.#json(JSON.parse(r.text(r.left)), now);
      else this.#update(r, now);
    } catch (error) {
      this.end(
        new OrreryError("malformed", `the server sent a message that cannot be read: ${(error as Error).message}`),
      );
    }
    // A hidden tab's timers may run once a minute, but its messages still arrive.
    this.poll(now);
  }

  poll(now: number): void {
    this.#outbox.poll(now);
  }

  input(name: string, value: unknown, now: number): void {
    this.#outbox.hold(name, value);
    this.poll(now);
  }

  command(name: string, value: unknown, now: number): Promise<void> {
    return new Promise((resolve, reject) => {
      if (this.error) throw this.error;
      this.#outbox.command(name, value, (error) => (error ? reject(error) : resolve()), now);
    });
  }

  /** Says whether the player is at the page. Leaving it lets go of every input. */
  focus(present: boolean, now: number): void {
    if (present) this.#outbox.resume();
    else this.#outbox.release(now);
  }

  leave(): void {
    this.#outbox.leave();
    this.end(new OrreryError("left", "you left the game"));
  }

  /** Ends the session. The first reason stands, and the view stays as it was. */
  end(error: OrreryError): void {
    if (this.error) return;
    this.error = error;
    this.#outbox.phase = "away";
    this.#outbox.commands.abandon(error);
    this.#become("closed");
    this.ended.emit(error);
  }

  #become(state: ConnectionState): void {
    if (this.state === state || this.state === "closed") return;
    this.state = state;
    this.stateChanged.emit(state);
  }

  #json(message: Welcome | Enter | Refusal, now: number): void {
    if (message.type === "welcome") this.#welcome(message, now);
    else if (message.type === "enter") this.#enter(message);
    else if (message.type === "refused") this.#refuse(message);
    else if (message.type === "goodbye") this.#goodbye(new OrreryError(message.code, message.reason, message.retry));
  }

  #goodbye(error: OrreryError): void {
    if (error.retry) this.dismissed.emit(error);
    else this.end(error);
  }

  #welcome(welcome: Welcome, now: number): void {
    if (welcome.protocol !== protocol) {
      const reason = `the server speaks protocol ${welcome.protocol}, and this client ${protocol}`;
      this.end(new OrreryError("protocol", reason));
      return;
    }
    const { player, token = "" } = welcome;
    const { components, inputs, commands, messages } = welcome.schema;
    const schema = {
      components: components ?? [],
      inputs: inputs ?? [],
      commands: commands ?? [],
      messages: messages ?? [],
    };
    this.#expected ??= schema;
    const changed = mismatch(this.#expected, schema);
    if (changed) {
      this.end(new OrreryError("reload", `the game's ${changed} has changed since this page was loaded`));
      return;
    }
    this.#seat = { player, token: token || (this.#seat?.token ?? ""), schema, layouts: components?.map(layOut) ?? [] };
    this.#outbox.welcome(schema, now);
    if (!welcome.resumed) {
      this.#heard = 0;
      this.#missed = true;
    }
    this.welcomed.emit(player, token);
  }

  #enter({ epoch, kind, key, tickRate, self, side = 0, rolledBack, lastCommand = 0 }: Enter): void {
    if (this.#outbox.phase === "away") malformed("it came before the welcome");
    if (!(tickRate > 0)) malformed("its tick rate is not positive");
    const view = new View(this.seat.layouts, side, tickRate);
    const untold = this.#latest !== this.#place && this.#latest?.rolledBack === true;
    this.#latest = { epoch, self, world: { kind, key, tickRate }, rolledBack: rolledBack || untold, view };
    if (this.#missed) {
      const reason = "the answer was lost; the command may or may not have been carried out";
      this.#outbox.commands.abandon(new OrreryError("lost", reason), lastCommand);
      this.#missed = false;
    }
    this.#outbox.enter(epoch, tickRate, lastCommand);
  }

  #refuse({ code, reason }: Refusal): void {
    // It may have been a key coming up, which nothing else would send again.
    if (code === "flood" || code === "busy") this.#outbox.resend();
    if (this.refused.empty) console.warn(`orrery: the server refused a message: ${reason}`);
    this.refused.emit(new OrreryError(code, reason));
  }

  #update(r: Reader, now: number): void {
    const tag = r.bits(8);
    if (tag !== frameTag && tag !== noFrameTag) return;
    const outbox = this.#outbox;
    if (outbox.phase === "away") malformed("it came before the welcome");
    outbox.ack++;
    if (tag === noFrameTag) this.#deliver(readNotices(r, this.seat.schema.messages));
    else if (outbox.phase === "entered" && r.uvarint() === this.#latest?.epoch) this.#frame(r, this.#latest, now);
  }

  // All of an update is read before any of it is applied, so a bad one leaves the view whole.
  #frame(r: Reader, place: Place, now: number): void {
    const { view } = place;
    const tick = view.tick + r.uvarint();
    const cells = view.slots.read(r, tick);
    const notices = readNotices(r, this.seat.schema.messages);

    const old = this.#place ?? place;
    const applied = view.apply(cells, tick, now);
    const [cause, changes] = old === place ? [undefined, applied] : succeed(old, place, applied);
    this.#place = place;
    this.changed.emitAll(changes.map((change) => [change]));
    this.#become("connected");
    if (cause) this.entered.emit({ cause });
    this.#deliver(notices);
    this.updated.emit();
  }

  #deliver(notices: Notice[]): void {
    this.#heard += notices.length;
    for (const notice of notices) {
      if ("name" in notice) this.mailbox(notice.name).deliver(notice.value, notice.from);
      else this.#outbox.commands.settle(notice.command, notice.error);
    }
  }
}
