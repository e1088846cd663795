import type { Announcement, Enter, Offer, Refusal, Welcome } from "../codec/control.js";
import type { Frame } from "../codec/frames.js";
import { PartAssembler } from "../codec/part-assembler.js";
import { Reader } from "../codec/reader.js";
import { readReliableMessages } from "../codec/reliable.js";
import type { Schema } from "../codec/schema.js";
import { malformed, OrreryError } from "../error.js";
import type { Game, Spawn, Types } from "../game.js";
import type { StepFunctions } from "../predict/prediction.js";
import { Signal } from "../signal.js";
import type { Change } from "../view/view.js";
import { type Handshake, protocol, readWelcome } from "./handshake.js";
import { ReceiveQueue } from "./receive-queue.js";
import { SendQueue } from "./send-queue.js";
import { type SendBytes, Sender } from "./sender.js";
import { type Network, NetworkStats } from "./stats.js";
import { updateTiming } from "./timing.js";
import { type Cause, type ClientWorld, createWorld, switchWorld } from "./world.js";

// The first byte of a message from the server says what it is.

/** An update whose frame is a delta against the previous one. */
const nextFrameTag = 1;
/** An update with only reliable messages, or with nothing, as a heartbeat. */
const noFrameTag = 2;
/** A datagram with a piece of a frame. */
const pieceTag = 3;
/** An update whose frame names its baseline. */
const frameWithHeaderTag = 4;
/** An update with reliable messages that must wait for a frame that went as datagrams. */
const afterFrameTag = 5;
const partTag = 6;
const lastPartTag = 7;
const jsonTag = 0x7b; // This is "{".

/** The values of `client.state`. "closed" is final. */
export type ConnectionState = "connected" | "reconnecting" | "closed";

export type Send = (message: string | Uint8Array<ArrayBuffer>) => void;

/**
 * The client's side of the protocol, kept from one connection to the next. It has no socket and no
 * clock. Its driver starts each connection with `hello`, passes it each message with the time, and
 * calls `poll` when the time reaches `due`.
 */
export class Session {
  readonly welcomed = new Signal<[player: string, token: string, nodes: readonly string[]]>();
  /** The first frame of a new view has replaced an earlier view. */
  readonly entered = new Signal<[{ cause: Cause }]>();
  /** An update may have changed an entity. */
  readonly changed = new Signal<[Change]>();
  /** A frame has been applied, and its other callbacks have run. */
  readonly updated = new Signal<[]>();
  readonly refused = new Signal<[OrreryError]>();
  readonly announced = new Signal<[string]>();
  readonly offered = new Signal<[Offer]>();
  /** The server has ended the connection, and says that connecting again may help. */
  readonly dropped = new Signal<[OrreryError]>();
  /** The server has ended the connection, and says which node to connect to. */
  readonly redirected = new Signal<[address: string | undefined, goodbye: OrreryError]>();
  readonly stateChanged = new Signal<[ConnectionState]>();
  readonly ended = new Signal<[OrreryError]>();
  /** The state becomes "connected" with a connection's first frame. */
  state: ConnectionState = "reconnecting";
  /** Why the session ended, once it has. Nothing is sent or received after that. */
  error: OrreryError | undefined;
  /** The address of the current server. The maps' walls are fetched from there. */
  server = new URL("about:blank");
  readonly steps: StepFunctions = new Map([["position", undefined]]);

  /** Identifies this session to the server across connections. */
  readonly #id = 1 + Math.floor(Math.random() * 1e15);
  readonly #game: string;
  readonly #send: Send;
  readonly #sendQueue = new SendQueue();
  readonly received = new ReceiveQueue(this.#sendQueue.commands);
  readonly #stats = new NetworkStats();
  #parts = new PartAssembler();
  #sendDatagram: SendBytes | undefined;
  #takesOffers = false;
  /** The types that the page was built for, or else those of the first welcome. */
  #expectedSchema: Schema | undefined;
  /**
   * Set when a welcome does not resume the session. The next enter says which commands the server
   * had received, and those are then failed, since their results will never come.
   */
  #resultsLost = false;
  #handshake: Handshake | undefined;
  /** The world that the game sees. */
  #shownWorld: ClientWorld | undefined;
  /**
   * The world of the last enter, which frames are decoded for. It replaces #shownWorld only with
   * its first frame, so that the screen is never blank.
   */
  #newestWorld: ClientWorld | undefined;

  constructor(game: Game, send: Send) {
    this.#game = game.name;
    this.#expectedSchema = game.schema;
    this.#send = send;
  }

  get handshake(): Handshake {
    return this.#handshake ?? malformed("it came before the welcome");
  }

  get world(): ClientWorld {
    return this.#shownWorld ?? this.#newestWorld ?? malformed("it came before any world");
  }

  /** The time at which `poll` next has something to send. */
  get due(): number {
    return this.#sendQueue.due;
  }

  network(now: number): Network {
    const { roundTrip, loss, corrections } = this.#stats;
    const { view, info } = this.world;
    return {
      transport: this.#sendDatagram ? "webtransport" : "websocket",
      roundTrip,
      loss,
      bytesPerSecond: this.#stats.bytesPerSecond(now),
      buffer: ((view.tick - view.timeline.seenTick(now)) * 1000) / info.tickRate,
      corrections,
    };
  }

  /** Starts a connection. `takesOffers` says that the server may offer it a datagram path. */
  hello(login: object, sendDatagram?: SendBytes, takesOffers = false): void {
    this.#sendQueue.disconnect();
    this.#sendDatagram = sendDatagram;
    this.#takesOffers = takesOffers;
    const hello = {
      type: "hello",
      protocol,
      game: this.#game,
      ...login,
      datagrams: takesOffers || undefined,
      session: this.#id,
      epoch: this.#newestWorld?.epoch ?? 0,
      heard: this.received.count,
      commands: this.#sendQueue.lastSent,
      succeeded: this.#sendQueue.commands.succeeded,
    };
    this.#send(JSON.stringify(hello));
  }

  /** Has the connection use datagrams from now on or, with no argument, stop using them. */
  useDatagrams(sendDatagram?: SendBytes): void {
    this.#sendDatagram = sendDatagram;
    this.#sendQueue.sender?.useDatagrams(sendDatagram);
    this.#stats.reset();
  }

  /**
   * Call this when the connection has ended. Inputs and commands then wait for the next one. During
   * a redirect to another node, the state stays "connected".
   */
  disconnect(redirecting = false): void {
    this.#sendQueue.disconnect();
    if (!redirecting) this.#setState("reconnecting");
  }

  /** Handles a message from the stream. One that cannot be read ends the session. */
  receive(message: Uint8Array, now: number): void {
    if (this.error) return;
    this.#stats.addBytes(message.length, now);
    try {
      const r = new Reader(message);
      if (message[0] === jsonTag) this.#onJson(JSON.parse(r.text(r.remaining)), now);
      else if (message[0] === partTag || message[0] === lastPartTag) this.#onPart(message, now);
      else this.#onUpdate(r, now);
    } catch (error) {
      const reason = `the server sent a message that cannot be read: ${(error as Error).message}`;
      this.end(new OrreryError("malformed", reason));
    }
    // Poll here too: a hidden tab's timers may run only once a minute, but its messages arrive.
    this.poll(now);
  }

  receiveDatagram(datagram: Uint8Array, now: number): void {
    const world = this.#newestWorld;
    if (!world || !this.#sendQueue.entered) return;
    this.#stats.addBytes(datagram.length, now);
    let frame: Frame | undefined;
    try {
      const r = new Reader(datagram);
      const tag = r.bits(8);
      if (tag === pieceTag && r.uvarint() === world.epoch) frame = world.frames.readPiece(r);
    } catch {
      // A datagram that cannot be read is treated as lost.
    }
    if (frame) this.#applyFrame(world, frame, false, now);
    this.poll(now);
  }

  poll(now: number): void {
    this.#sendQueue.poll(now);
  }

  input(name: string, value: unknown, now: number): void {
    this.#sendQueue.setInput(name, value);
    this.poll(now);
  }

  command(name: string, value: unknown, now: number, spawn?: Spawn<Types>): Promise<void> {
    return new Promise((resolve, reject) => {
      if (this.error) throw this.error;
      const prediction = this.#newestWorld?.prediction;
      const settle = (error?: OrreryError) => {
        prediction?.settle(number);
        if (error) reject(error);
        else resolve();
      };
      const number = this.#sendQueue.command(name, value, settle, now);
      if (spawn) prediction?.spawn(number, spawn, now);
      this.poll(now);
    });
  }

  /** Call this when the page gains or loses focus. Losing it releases every input. */
  focus(focused: boolean, now: number): void {
    if (focused) this.#sendQueue.resumeInputs();
    else this.#sendQueue.releaseInputs(now);
  }

  leave(): void {
    this.#sendQueue.sender?.leave();
    this.end(new OrreryError("left", "you left the game"));
  }

  /** Ends the session, unless it has already ended. The view keeps its last contents. */
  end(error: OrreryError): void {
    if (this.error) return;
    this.error = error;
    this.#sendQueue.disconnect();
    this.received.deliver();
    this.#sendQueue.commands.abandon(error);
    this.#setState("closed");
    this.ended.emit(error);
  }

  #setState(state: ConnectionState): void {
    if (this.state === state || this.state === "closed") return;
    this.state = state;
    this.stateChanged.emit(state);
  }

  #onJson(message: Welcome | Enter | Refusal | Announcement | Offer, now: number): void {
    // After these, the frames that reliable messages are waiting for will never come.
    if (["welcome", "enter", "goodbye"].includes(message.type)) this.received.deliver();
    // One of the game's callbacks may have closed the client.
    if (this.error) return;
    if (message.type === "welcome") this.#onWelcome(message, now);
    else if (message.type === "enter") this.#onEnter(message);
    else if (message.type === "refused") this.#onRefused(message);
    else if (message.type === "announcement") this.announced.emit(message.text);
    else if (message.type === "offer") this.offered.emit(message);
    else if (message.type === "goodbye") this.#onGoodbye(message);
  }

  #onGoodbye({ code, reason, retry, to }: Refusal): void {
    const error = new OrreryError(code, reason, retry);
    if (code === "moved") this.redirected.emit(to, error);
    else if (retry) this.dropped.emit(error);
    else this.end(error);
  }

  #onWelcome(welcome: Welcome, now: number): void {
    const handshake = readWelcome(welcome, this.#handshake?.token, this.#expectedSchema);
    if (handshake instanceof OrreryError) {
      this.end(handshake);
      return;
    }
    this.#handshake = handshake;
    this.#expectedSchema ??= handshake.schema;
    const sender = new Sender(this.#send, this.#sendDatagram, now, this.#takesOffers);
    this.#sendQueue.welcome(handshake.schema, sender);
    this.#stats.reset();
    this.#parts = new PartAssembler();
    if (!welcome.resumed) {
      this.received.count = 0;
      this.#resultsLost = true;
    }
    this.welcomed.emit(welcome.player, welcome.token ?? "", welcome.nodes ?? []);
  }

  #onEnter(message: Enter): void {
    const { lastCommand = 0 } = message;
    const sender = this.#sendQueue.sender ?? malformed("it came before the welcome");
    // If the last enter was a rollback that never got a frame, the game has yet to be told of it.
    const rollbackPending =
      this.#newestWorld !== this.#shownWorld && this.#newestWorld?.rolledBack === true;
    const rolledBack = message.rolledBack || rollbackPending;
    this.#newestWorld = createWorld(
      { ...message, rolledBack },
      this.handshake,
      this.steps,
      this.server,
    );
    sender.ack.epoch = message.epoch;
    sender.ack.tick = 0;
    if (this.#resultsLost) {
      const reason = "the answer was lost; the command may or may not have been carried out";
      this.#sendQueue.commands.abandon(new OrreryError("lost", reason), lastCommand);
      this.#resultsLost = false;
    }
    this.#sendQueue.enter(this.#newestWorld, lastCommand);
  }

  #onRefused({ code, reason }: Refusal): void {
    // The refused message may have been a key's release, which nothing else would send again.
    if (code === "flood") this.#sendQueue.resendInputs();
    if (this.refused.empty) console.warn(`orrery: the server refused a message: ${reason}`);
    this.refused.emit(new OrreryError(code, reason));
  }

  #onPart(part: Uint8Array, now: number): void {
    const sender = this.#sendQueue.sender ?? malformed("it came before the welcome");
    this.#parts.add(part);
    if (part[0] === lastPartTag) this.#onUpdate(new Reader(this.#parts.take()), now);
    else sender.ack.updates++;
  }

  /**
   * Reads a whole update before applying any of it, so that a malformed one leaves the view intact.
   */
  #onUpdate(r: Reader, now: number): void {
    const tag = r.bits(8);
    const hasFrame = tag === nextFrameTag || tag === frameWithHeaderTag;
    // Messages of unknown types are ignored.
    if (!hasFrame && tag !== noFrameTag && tag !== afterFrameTag) return;
    const { messages } = this.handshake.schema;
    const { sender, entered } = this.#sendQueue;
    const world = this.#newestWorld;
    if (sender) sender.ack.updates++;
    if (!hasFrame) {
      const after = tag === afterFrameTag ? r.uvarint() : 0;
      this.received.add(readReliableMessages(r, messages), after);
      this.received.deliver(world?.view.tick ?? 0);
    } else if (entered && r.uvarint() === world?.epoch) {
      const frame =
        tag === nextFrameTag ? world.frames.readNext(r) : world.frames.readWithHeader(r);
      this.received.add(readReliableMessages(r, messages));
      this.#applyFrame(world, frame, true, now);
    }
  }

  /**
   * Puts a frame in view and runs the game's callbacks. `reliable` says that it came on the stream.
   */
  #applyFrame(world: ClientWorld, frame: Frame, reliable: boolean, now: number): void {
    world.frames.keep(frame, reliable);
    const old = this.#shownWorld ?? world;
    const applied = world.view.apply(frame.cells, frame.tick, now);
    updateTiming(world, frame, this.#sendQueue.sender as Sender, this.#stats, now);
    const [cause, changes] =
      old === world ? [undefined, applied] : switchWorld(old, world, applied);
    this.#shownWorld = world;
    this.changed.emitAll(changes.map((change) => [change]));
    this.#setState("connected");
    if (cause) this.entered.emit({ cause });
    this.received.deliver(frame.tick);
    this.received.joining = false;
    this.updated.emit();
  }
}
