// What `qs-cli view --json` writes, and the page reads. A time is in milliseconds from the start of
// the game. In a list of changes, each item holds from its time until the next item's.

export type Vector = [x: number, y: number, z: number];

export interface Timeline {
  version: 1;
  /** The least time between two places of an entity. */
  interval: number;
  /** Whether later frames were left out for lack of room. */
  is_full: boolean;
  texts: string[];
  states: State[];
  plans: Plan[];
  levels: Level[];
}

/** Where an entity stands with a player. */
export interface State {
  /** The rule's name, as `explain` gives it. */
  rule: string;
  reason: string;
  outcome: string;
  is_seen: boolean;
  is_held: boolean;
  /** The fields that the rule read, as they were when this state began. */
  values: string;
}

export interface Plan {
  clusters: number;
  /** Each is a cluster, then x, y and z of each corner of a convex polygon. */
  floors: number[][];
}

export interface Level {
  map: string;
  title: string;
  /** In `Timeline.plans`. */
  plan: number;
  start: number;
  end: number;
  /** Sets of clusters: how many are out, how many are then in, how many out, and so on. */
  rows: number[][];
  entities: Life[];
  viewers: Viewer[];
}

/** An entity from its spawning until it is freed. */
export interface Life {
  number: number;
  start: number;
  end: number | null;
  is_player: boolean;
  looks: [time: number, looks: Looks][];
  /** A time, x, y and z in the world for each move, as differences from the last. */
  path: number[];
}

export interface Looks {
  /** `classname`, `netname` and `model`, in `Timeline.texts`. */
  class: number;
  name: number;
  model: number;
  /** Whether it has a `SendEntity`. */
  sends: boolean;
  /** The number of its `tag_entity`, or else of its `viewmodelforclient`. */
  attached_to: number | null;
  mins: Vector;
  maxs: Vector;
}

export interface Viewer {
  number: number;
  /** In `Level.rows`. With no PVS the player has left. With no PHS it hears everything. */
  sight: [time: number, pvs: number | null, phs: number | null][];
  yaw: [time: number, degrees: number][];
  /** The time of each packet, as a difference from the last. */
  packets: number[];
  /** The bytes of each tenth of a second in which it had a packet. */
  bytes: [time: number, updates: number, messages: number][];
  /** The bytes of each kind of message, such as `svc_sound`, in each of those. */
  messages: [time: number, name: string, bytes: number][];
  entities: Story[];
}

/** What became of one entity for one player. */
export interface Story {
  /** In `Level.entities`. */
  entity: number;
  updates: number;
  bytes: number;
  /** A time, and a place in `Timeline.states`, for each change. */
  changes: number[];
  /** For each tenth of a second with an update: its start, as a difference from the last, and the bytes. */
  spans: number[];
}
