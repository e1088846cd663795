// The responses of the console's API. Times are in milliseconds.

export interface ValueType {
  kind: string;
  fields?: { name: string; type: ValueType }[];
  names?: string[];
}

export interface Column {
  name: string;
  role: "component" | "input" | "resource";
  builtin: boolean;
  editable: boolean;
  type: ValueType;
}

export interface Kind {
  tickRate: number;
  maxPlayers: number;
  sectorSize: number;
  /** The width of a player's view in sectors, or 0 if they see everything. */
  side: number;
}

export interface Game {
  name: string;
  metered: boolean;
  clustered: boolean;
  kinds: Record<string, Kind>;
  columns: Column[];
}

/** The first rows of a result, and how many matched in all. */
export interface Listing<Row> {
  rows: Row[];
  matched: number;
}

export interface World {
  name: string;
  label: string;
  state: string;
  players: number;
  spectators: number;
  away: number;
  entities: number;
  tick: number;
  worstTick: number;
  saveLag: number | null;
  /** The node that runs the world. It is set only in a list of the whole cluster's worlds. */
  node?: number;
}

export type Totals = Record<
  | "worlds"
  | "players"
  | "connections"
  | "saveLag"
  | "busy"
  | "late"
  | "sent"
  | "received"
  | "refused",
  number
>;

export interface Player {
  id: string;
  world: string;
  entity: number;
  spectator: boolean;
  connected: boolean;
  address: string;
}

export interface Ban {
  player: string;
  reason: string;
  since: number;
  until: number;
}

export type Box = [left: number, top: number, right: number, bottom: number];

/** What the map draws. A `sort` is the index of the column that colours an entity, or -1. */
export interface MapData {
  bounds: Box | null;
  inView: number;
  dots: [id: number, x: number, y: number, sort: number][];
  /**
   * The width of a grid square, which is one sector or several. `counts` and `awake` are by square.
   */
  square: number;
  counts: [x: number, y: number, entities: number][];
  awake: [x: number, y: number][];
}

/** Everything that a world's page shows, apart from its walls and the inspected entity. */
export interface WorldReport {
  tick: number;
  time: number;
  stopped: boolean;
  paused: boolean;
  entities: number;
  counts: number[];
  players: Record<number, string>;
  chart: MapData;
  list: Listing<{ id: number; sort: number }>;
  times: { ticks: number; busy: number; code: Record<string, number> } | null;
  bytes: { over: number; components: Record<string, number> | null };
}

export interface Walls {
  pieces: [
    id: number,
    kind: number,
    ax: number,
    ay: number,
    bx: number,
    by: number,
    w: number,
    h: number,
    r: number,
  ][];
  rings: number[][];
}

export interface Entity {
  player: string;
  components: Record<string, unknown>;
  children: Listing<number>;
}

export interface ClusterNode {
  id: number;
  url: string;
  self: boolean;
  state: "serving" | "draining" | "silent";
  worlds: number;
  players: number;
}

/** The latest failure at one place in the game's code, with a count of all failures there. */
export interface Failure {
  world: string;
  kind: string;
  code: string;
  player: string;
  entity: number;
  text: string;
  outcome: string;
  stack: string;
  count: number;
  last: number;
}

export interface Failures {
  failures: Failure[];
  stopped: string[];
  lostCores: number;
}

export interface StoredEvent {
  /** The event's declared name, or "" if there is no event or it cannot be read. */
  event: string;
  value: unknown;
}

export interface QuarantinedItem extends StoredEvent {
  world: string;
  item: string;
  sort: "timer" | "event" | "post" | "reply" | "sector" | "entity" | "call";
  code: string;
  player: string;
  entity: number;
  about: string;
  reason: string;
  since: number;
}

export interface ParkedPost extends StoredEvent {
  post: string;
  /** The sending world, or "" for a post from outside any world. */
  from: string;
  sender: string;
  to: string;
  reason: string;
}

export interface Quarantine {
  items: Listing<QuarantinedItem>;
  posts: Listing<ParkedPost>;
}

/** The response of each call, by the call's name. */
export interface Responses {
  game: Game;
  worlds: Listing<World> & { totals: Totals };
  players: Listing<Player>;
  bans: Listing<Ban>;
  world: WorldReport;
  walls: Walls | null;
  entity: Entity;
  order: object;
  kick: object;
  ban: object;
  unban: object;
  announce: { clients: number };
  nodes: ClusterNode[];
  move: object;
  drain: { moved: number };
  failures: Failures;
  quarantine: Quarantine;
  retry: object;
  drop: object;
  reopen: object;
}
