// Reads a timeline, and answers what was so at a moment.

/** @import { Level, Life, Looks, State, Story, Timeline, Vector, Viewer } from "./types.d.ts" */

/**
 * @typedef {"held" | "seen" | "hidden"} Standing
 *
 * @typedef {object} Sighting An entity at one moment.
 * @property {Life} life
 * @property {Looks} looks
 * @property {Vector} origin
 * @property {string} label
 * @property {Story | undefined} story
 * @property {State | undefined} state
 * @property {Standing} standing
 *
 * @typedef {object} Moment
 * @property {Level} level
 * @property {Viewer | undefined} viewer The chosen player, while it is in the game.
 * @property {number[] | undefined} pvs
 * @property {number[] | undefined} phs
 * @property {number} yaw
 * @property {Sighting[]} entities In order of number.
 */

/** A longer move between two samples is a teleport, and is not smoothed. */
const LONGEST_STRIDE = 256;
/** Bytes are counted in spans of this many milliseconds. */
export const SPAN = 100;

/** The start of the span that a time is in. @param {number} time */
export function spanOf(time) {
  return time - (time % SPAN);
}

/** @param {string} base64 @returns {Promise<Timeline>} */
export function unpack(base64) {
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  const json = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(json).json();
}

/**
 * The last of `count` changes that has come by `time`, or -1.
 * @param {number} count
 * @param {(index: number) => number} timeOf
 * @param {number} time
 */
function lastBy(count, timeOf, time) {
  let [low, high] = [0, count];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (timeOf(middle) <= time) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

/**
 * @template {[number, ...unknown[]]} T
 * @param {T[]} changes
 * @param {number} time
 * @returns {T | undefined}
 */
function inForce(changes, time) {
  return changes[lastBy(changes.length, (index) => changes[index][0], time)];
}

/** The place in a story of the change that is in force, or -1. @param {Story} story @param {number} time */
export function changeAt({ changes }, time) {
  return lastBy(changes.length / 2, (index) => changes[index * 2], time);
}

/** @param {State | undefined} state @returns {Standing} */
export function standingOf(state) {
  if (state?.is_held) return "held";
  return state?.is_seen ? "seen" : "hidden";
}

/** @param {Level} level @param {number} player */
function viewerOf(level, player) {
  return level.viewers.find((it) => it.number === player);
}

export class Game {
  /** @type {Map<Viewer, Map<Life, Story>>} */
  #stories = new Map();
  /** By player. @type {Map<number, Map<number, [updates: number, messages: number]>>} */
  #bytes = new Map();
  /** By slot. @type {Map<number, { level: Level, life: Life }[]>} */
  #lives;

  /** @param {Timeline} timeline Its differences become absolute. */
  constructor(timeline) {
    const { levels } = timeline;
    this.timeline = timeline;
    this.start = levels[0].start;
    this.end = levels[levels.length - 1].end;
    for (const { entities, viewers } of levels) {
      for (const { path } of entities) {
        for (let at = 4; at < path.length; at++) path[at] += path[at - 4];
      }
      for (const viewer of viewers) {
        const { number, packets } = viewer;
        for (let at = 1; at < packets.length; at++) packets[at] += packets[at - 1];
        for (const { spans } of viewer.entities) {
          for (let at = 2; at < spans.length; at += 2) spans[at] += spans[at - 2];
        }
        // Two levels can share a span.
        const bytes = this.bytes(number);
        for (const [span, updates, messages] of viewer.bytes) {
          const earlier = bytes.get(span) ?? [0, 0];
          bytes.set(span, [earlier[0] + updates, earlier[1] + messages]);
        }
        this.#bytes.set(number, bytes);
        this.#stories.set(viewer, new Map(viewer.entities.map((it) => [entities[it.entity], it])));
      }
      // Stories have found their entities, so the order is now free.
      entities.sort((a, b) => a.number - b.number);
    }
    const lives = levels.flatMap((level) => level.entities.map((life) => ({ level, life })));
    this.#lives = Map.groupBy(lives, (it) => it.life.number);
  }

  /** The name of each player that can be chosen, by number. */
  players() {
    /** @type {Map<number, string>} */
    const names = new Map();
    for (const { entities, viewers } of this.timeline.levels) {
      for (const { number } of viewers) {
        const looks = entities.findLast((life) => life.number === number)?.looks.at(-1);
        names.set(number, looks ? this.timeline.texts[looks[1].name] : "");
      }
    }
    return [...names].sort(([a], [b]) => a - b);
  }

  /** @param {Life} life @param {Looks} looks */
  label(life, looks) {
    const { texts } = this.timeline;
    return (life.is_player && texts[looks.name]) || texts[looks.class] || "(no class)";
  }

  /** Each entity that a slot has held, in order, with its story. @param {number} slot @param {number} player */
  lives(slot, player) {
    return (this.#lives.get(slot) ?? []).map(({ level, life }) => {
      const viewer = viewerOf(level, player);
      return { level, life, story: viewer && this.#stories.get(viewer)?.get(life) };
    });
  }

  /**
   * A player's bytes, by span.
   * @param {number} player
   * @returns {Map<number, [updates: number, messages: number]>}
   */
  bytes(player) {
    return this.#bytes.get(player) ?? new Map();
  }

  /** @param {number} span @param {number} player */
  #viewersIn(span, player) {
    return this.timeline.levels
      .filter((level) => level.start < span + SPAN && level.end >= span)
      .flatMap((level) => viewerOf(level, player) ?? []);
  }

  /** The kinds of message that a player was sent in a span. @param {number} span @param {number} player */
  messages(span, player) {
    return this.#viewersIn(span, player).flatMap(({ messages }) => {
      const after = (/** @type {number} */ time) =>
        lastBy(messages.length, (index) => messages[index][0], time) + 1;
      return messages
        .slice(after(span - 1), after(span))
        .map(([, name, bytes]) => ({ name, bytes }));
    });
  }

  /** The entities that a player was sent in a span, the most bytes first. @param {number} span @param {number} player */
  senders(span, player) {
    const { texts } = this.timeline;
    return this.#viewersIn(span, player)
      .flatMap((viewer) => [...(this.#stories.get(viewer) ?? [])])
      .flatMap(([life, { spans }]) => {
        const at = 2 * lastBy(spans.length / 2, (index) => spans[index * 2], span);
        if (spans[at] !== span) return [];
        const [, looks] = inForce(life.looks, span + SPAN - 1) ?? life.looks[0];
        return [{ life, name: texts[looks.class] || "(no class)", bytes: spans[at + 1] }];
      })
      .sort((a, b) => b.bytes - a.bytes);
  }

  /** @param {number} time */
  levelAt(time) {
    const { levels } = this.timeline;
    return levels[lastBy(levels.length, (index) => levels[index].start, time)] ?? levels[0];
  }

  /** The time of a player's last packet up to `time`, or else the start. @param {number} time @param {number} player */
  packetBy(time, player) {
    const packets =
      this.timeline.levels
        .map((level) => viewerOf(level, player)?.packets ?? [])
        .findLast((it) => it[0] <= time) ?? [];
    return packets[lastBy(packets.length, (index) => packets[index], time)] ?? this.start;
  }

  /**
   * The time of a player's first packet at or after `time`, as `explain --at` chooses. While the
   * player is out of the game, it is `time` itself.
   * @param {number} time
   * @param {number} player
   */
  packetAt(time, player) {
    const level = this.levelAt(time);
    const { sight = [], packets = [] } = viewerOf(level, player) ?? {};
    const now = lastBy(sight.length, (index) => sight[index][0], time);
    if (now < 0 || sight[now][1] === null) return time;
    const next = packets.at(lastBy(packets.length, (index) => packets[index], time - 1) + 1);
    const leaving = sight[now + 1]?.[1] === null ? sight[now + 1][0] : Infinity;
    // After its last packet comes the next level, or its leaving.
    const levels = this.timeline.levels;
    const over = Math.min(leaving, levels[levels.indexOf(level) + 1]?.start ?? Infinity);
    if (next !== undefined && next < over) return next;
    return over === Infinity ? this.packetBy(time, player) : over;
  }

  /** @param {number} time @param {number} player @returns {Moment} */
  at(time, player) {
    const [{ states }, level] = [this.timeline, this.levelAt(time)];
    const chosen = viewerOf(level, player);
    const [, pvs, phs] = (chosen && inForce(chosen.sight, time)) ?? [0, null, null];
    const viewer = pvs === null ? undefined : chosen;
    const stories = viewer && this.#stories.get(viewer);
    const entities = level.entities
      .filter((life) => life.start <= time && time < (life.end ?? Infinity))
      .map((life) => {
        const [, looks] = inForce(life.looks, time) ?? life.looks[0];
        const story = stories?.get(life);
        const state = story && states[story.changes[changeAt(story, time) * 2 + 1]];
        const label = this.label(life, looks);
        const origin = this.#origin(life, time);
        return { life, looks, origin, label, story, state, standing: standingOf(state) };
      });
    return {
      level,
      viewer,
      pvs: pvs === null ? undefined : level.rows[pvs],
      phs: phs === null ? undefined : level.rows[phs],
      yaw: (viewer && inForce(viewer.yaw, time)?.[1]) ?? 0,
      entities,
    };
  }

  /** @param {Life} life @param {number} time @returns {Vector} */
  #origin({ path }, time) {
    const at = 4 * lastBy(path.length / 4, (index) => path[index * 4], time);
    const [since, x, y, z, until = Infinity, nextX = x, nextY = y, nextZ = z] = path.slice(
      at,
      at + 8,
    );
    const from = Math.max(since, until - this.timeline.interval);
    if (time <= from || Math.hypot(nextX - x, nextY - y) > LONGEST_STRIDE) return [x, y, z];
    const part = (time - from) / (until - from);
    return [x + (nextX - x) * part, y + (nextY - y) * part, z + (nextZ - z) * part];
  }
}
