import type { Announcement, Enter, Refusal, Welcome } from "./control.js";
import { malformed, OrreryError } from "./error.js";
import type { Frame } from "./frames.js";
import type { Game, Spawn, Types } from "./game.js";
import { Inbox } from "./inbox.js";
import { Meter, type Network } from "./meter.js";
import { readNotices } from "./notices.js";
import { Outbox } from "./outbox.js";
import { Parts } from "./parts.js";
import { type Cause, enter, type Place, succeed } from "./place.js";
import type { Steps } from "./prediction.js";
import { Reader } from "./reader.js";
import type { Schema } from "./schema.js";
import { protocol, type Seat, takeSeat } from "./seat.js";
import { Signal } from "./signal.js";
import { keepTime } from "./timing.js";
import { type SendBytes, Uplink } from "./uplink.js";
import type { Change } from "./view.js";

const [nextFrameTag, noFrameTag, pieceTag, wholeFrameTag, afterFrameTag] = [1, 2, 3, 4, 5];
const [partTag, lastPartTag] = [6, 7];
const jsonTag = 0x7b; // "{"

/** What `client.state` can be. "closed" is final. */
export type ConnectionState = "connected" | "reconnecting" | "closed";

export type Send = (message: string | Uint8Array<ArrayBuffer>) => void;

/**
 * A client's side of the protocol, from one connection to the next. It has no socket and no clock: its owner starts
 * each connection with `hello`, hands it each message with the time, and calls `poll` when it is `due`.
 */
export class Session {
  readonly welcomed = new Signal<[player: string, token: string, nodes: readonly string[]]>();
  readonly entered = new Signal<[{ cause: Cause }]>();
  readonly changed = new Signal<[Change]>();
  readonly updated = new Signal<[]>();
  readonly refused = new Signal<[OrreryError]>();
  readonly announced = new Signal<[string]>();
  /** The server has said goodbye, and that another connection may help. */
  readonly dismissed = new Signal<[OrreryError]>();
  /** The server has said goodbye, and at which node to go on. */
  readonly sentOn = new Signal<[address: string | undefined, goodbye: OrreryError]>();
  readonly stateChanged = new Signal<[ConnectionState]>();
  readonly ended = new Signal<[OrreryError]>();
  /** It is "connected" from a connection's first frame on. */
  state: ConnectionState = "reconnecting";
  /** Why the session ended, once it has. Nothing is sent or received after that. */
  error: OrreryError | undefined;
  /** Where the maps' walls are fetched from. */
  server = new URL("about:blank");
  readonly steps: Steps = new Map([["position", undefined]]);

  readonly #id = 1 + Math.floor(Math.random() * 1e15);
  readonly #game: string;
  readonly #send: Send;
  readonly #outbox = new Outbox();
  readonly inbox = new Inbox(this.#outbox.commands);
  readonly #meter = new Meter();
  #parts = new Parts();
  #sendDatagram: SendBytes | undefined;
  #expected: Schema | undefined;
  #missed = false; // a welcome was not resumed, and its commands are yet to be given up on
  #seat: Seat | undefined;
  #place: Place | undefined; // what the game sees
  #latest: Place | undefined; // what frames are for; it takes over with its first, so that the screen is never blank

  constructor(game: Game, send: Send) {
    this.#game = game.name;
    this.#expected = game.schema;
    this.#send = send;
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

  network(now: number): Network {
    const { roundTrip, loss, corrections } = this.#meter;
    const { view, world } = this.place;
    const buffer = ((view.tick - view.timeline.seen(now)) * 1000) / world.tickRate;
    const transport = this.#sendDatagram ? "webtransport" : "websocket";
    return { transport, roundTrip, loss, bytesPerSecond: this.#meter.bytesPerSecond(now), buffer, corrections };
  }

  /** Starts a connection. If it takes over from one that still works, the state stays "connected". */
  hello(login: object, sendDatagram?: SendBytes): void {
    this.#outbox.disconnect();
    this.#sendDatagram = sendDatagram;
    const progress = { epoch: this.#latest?.epoch ?? 0, heard: this.inbox.heard, commands: this.#outbox.lastSent };
    this.#send(JSON.stringify({ type: "hello", protocol, game: this.#game, ...login, session: this.#id, ...progress }));
  }

  /** Says that the connection has ended, so inputs and commands wait for the next. A move to another node is no outage. */
  disconnect(moving = false): void {
    this.#outbox.disconnect();
    if (!moving) this.#become("reconnecting");
  }

  receive(message: Uint8Array, now: number): void {
    if (this.error) return;
    this.#meter.receive(message.length, now);
    try {
      const r = new Reader(message);
      if (message[0] === jsonTag) this.#json(JSON.parse(r.text(r.left)), now);
      else if (message[0] === partTag || message[0] === lastPartTag) this.#part(message, now);
      else this.#update(r, now);
    } catch (error) {
      this.end(
        new OrreryError("malformed", `the server sent a message that cannot be read: ${(error as Error).message}`),
      );
    }
    // A hidden tab's timers may run once a minute, but its messages still arrive.
    this.poll(now);
  }

  /** A datagram that is of no use, for whatever reason, is as good as lost. */
  receiveDatagram(datagram: Uint8Array, now: number): void {
    const place = this.#latest;
    if (!place || !this.#outbox.entered) return;
    this.#meter.receive(datagram.length, now);
    let frame: Frame | undefined;
    try {
      const r = new Reader(datagram);
      if (r.bits(8) === pieceTag && r.uvarint() === place.epoch) frame = place.frames.piece(r);
    } catch {}
    if (frame) this.#show(place, frame, false, now);
    this.poll(now);
  }

  poll(now: number): void {
    this.#outbox.poll(now);
  }

  input(name: string, value: unknown, now: number): void {
    this.#outbox.hold(name, value);
    this.poll(now);
  }

  command(name: string, value: unknown, now: number, shot?: Spawn<Types>): Promise<void> {
    return new Promise((resolve, reject) => {
      if (this.error) throw this.error;
      const prediction = this.#latest?.prediction;
      const settle = (error?: OrreryError) => {
        prediction?.settle(number);
        if (error) reject(error);
        else resolve();
      };
      const number = this.#outbox.command(name, value, settle, now);
      if (shot) prediction?.spawn(number, shot, now);
      this.poll(now);
    });
  }

  /** Says whether the player is at the page. Leaving it lets go of every input. */
  focus(present: boolean, now: number): void {
    if (present) this.#outbox.resume();
    else this.#outbox.release(now);
  }

  leave(): void {
    this.#outbox.uplink?.leave();
    this.end(new OrreryError("left", "you left the game"));
  }

  /** Ends the session. The first reason stands, and the view stays as it was. */
  end(error: OrreryError): void {
    if (this.error) return;
    this.error = error;
    this.#outbox.disconnect();
    this.inbox.release();
    this.#outbox.commands.abandon(error);
    this.#become("closed");
    this.ended.emit(error);
  }

  #become(state: ConnectionState): void {
    if (this.state === state || this.state === "closed") return;
    this.state = state;
    this.stateChanged.emit(state);
  }

  #json(message: Welcome | Enter | Refusal | Announcement, now: number): void {
    if (["welcome", "enter", "goodbye"].includes(message.type)) this.inbox.release();
    if (this.error) return; // a callback has closed the client
    if (message.type === "welcome") this.#welcome(message, now);
    else if (message.type === "enter") this.#enter(message);
    else if (message.type === "refused") this.#refuse(message);
    else if (message.type === "announcement") this.announced.emit(message.text);
    else if (message.type === "goodbye") this.#goodbye(message);
  }

  #goodbye({ code, reason, retry, to }: Refusal): void {
    const error = new OrreryError(code, reason, retry);
    if (code === "moved") this.sentOn.emit(to, error);
    else if (retry) this.dismissed.emit(error);
    else this.end(error);
  }

  #welcome(welcome: Welcome, now: number): void {
    const seat = takeSeat(welcome, this.#seat?.token, this.#expected);
    if (seat instanceof OrreryError) {
      this.end(seat);
      return;
    }
    this.#seat = seat;
    this.#expected ??= seat.schema;
    this.#outbox.welcome(seat.schema, new Uplink(this.#send, this.#sendDatagram, now));
    this.#meter.reset();
    this.#parts = new Parts();
    if (!welcome.resumed) {
      this.inbox.heard = 0;
      this.#missed = true;
    }
    this.welcomed.emit(welcome.player, welcome.token ?? "", welcome.nodes ?? []);
  }

  #enter(message: Enter): void {
    const { lastCommand = 0 } = message;
    const uplink = this.#outbox.uplink ?? malformed("it came before the welcome");
    const untold = this.#latest !== this.#place && this.#latest?.rolledBack === true;
    this.#latest = enter({ ...message, rolledBack: message.rolledBack || untold }, this.seat, this.steps, this.server);
    Object.assign(uplink.receipt, { epoch: message.epoch, tick: 0 });
    if (this.#missed) {
      const reason = "the answer was lost; the command may or may not have been carried out";
      this.#outbox.commands.abandon(new OrreryError("lost", reason), lastCommand);
      this.#missed = false;
    }
    this.#outbox.enter(this.#latest, lastCommand);
  }

  #refuse({ code, reason }: Refusal): void {
    // It may have been a key coming up, which nothing else would send again.
    if (code === "flood") this.#outbox.resend();
    if (this.refused.empty) console.warn(`orrery: the server refused a message: ${reason}`);
    this.refused.emit(new OrreryError(code, reason));
  }

  #part(part: Uint8Array, now: number): void {
    const uplink = this.#outbox.uplink ?? malformed("it came before the welcome");
    this.#parts.add(part);
    if (part[0] === lastPartTag) this.#update(new Reader(this.#parts.take()), now);
    else uplink.receipt.updates++;
  }

  // All of an update is read before any of it is applied, so a bad one leaves the view whole.
  #update(r: Reader, now: number): void {
    const tag = r.bits(8);
    const framed = tag === nextFrameTag || tag === wholeFrameTag;
    if (!framed && tag !== noFrameTag && tag !== afterFrameTag) return;
    const { messages } = this.seat.schema;
    const { uplink, entered } = this.#outbox;
    const place = this.#latest;
    if (uplink) uplink.receipt.updates++;
    if (!framed) {
      const after = tag === afterFrameTag ? r.uvarint() : 0;
      this.inbox.add(readNotices(r, messages), after);
      this.inbox.release(place?.view.tick ?? 0);
    } else if (entered && r.uvarint() === place?.epoch) {
      const frame = tag === nextFrameTag ? place.frames.next(r) : place.frames.whole(r);
      this.inbox.add(readNotices(r, messages));
      this.#show(place, frame, true, now);
    }
  }

  #show(place: Place, frame: Frame, sure: boolean, now: number): void {
    place.frames.keep(frame, sure);
    const old = this.#place ?? place;
    const applied = place.view.apply(frame.cells, frame.tick, now);
    keepTime(place, frame, this.#outbox.uplink as Uplink, this.#meter, now);
    const [cause, changes] = old === place ? [undefined, applied] : succeed(old, place, applied);
    this.#place = place;
    this.changed.emitAll(changes.map((change) => [change]));
    this.#become("connected");
    if (cause) this.entered.emit({ cause });
    this.inbox.release(frame.tick);
    this.inbox.joining = false;
    this.updated.emit();
  }
}
