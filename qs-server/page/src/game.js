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

export class Game {
  /** @type {Map<Viewer, Map<Life, Story>>} */
  #stories = new Map();

  /** @param {Timeline} timeline Its paths become absolute. */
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
        this.#stories.set(viewer, new Map(viewer.entities.map((it) => [entities[it.entity], it])));
      }
      // Stories have found their entities, so the order is now free.
      entities.sort((a, b) => a.number - b.number);
    }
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

  /** @param {Level} level @param {number} player @param {Life} life */
  story(level, player, life) {
    const viewer = level.viewers.find((it) => it.number === player);
    return viewer && this.#stories.get(viewer)?.get(life);
  }

  /** @param {number} time @param {number} player @returns {Moment} */
  at(time, player) {
    const { levels, states, texts } = this.timeline;
    const level = levels[lastBy(levels.length, (index) => levels[index].start, time)];
    const chosen = level.viewers.find((it) => it.number === player);
    const [, pvs, phs] = (chosen && inForce(chosen.sight, time)) ?? [0, null, null];
    const viewer = pvs === null ? undefined : chosen;
    const stories = viewer && this.#stories.get(viewer);
    const entities = level.entities
      .filter((life) => life.start <= time && time < (life.end ?? Infinity))
      .map((life) => {
        const [, looks] = inForce(life.looks, time) ?? life.looks[0];
        const story = stories?.get(life);
        const state = story && states[story.changes[changeAt(story, time) * 2 + 1]];
        const label = (life.is_player && texts[looks.name]) || texts[looks.class] || "(no class)";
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
