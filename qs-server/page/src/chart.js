// Bytes over time, and under them the chosen entity's standing over time.

import { byId, clamp, svg } from "./dom.js";
import { standingOf } from "./game.js";

/** @import { Game, Standing } from "./game.js" */
/** @import { Level, Life } from "./types.d.ts" */

/** Bytes are counted in spans of this many milliseconds. */
const BYTES_SPAN = 100;
/** Heights in pixels: of the labels, the plot, and the gap and strip under it. */
const [LABELS, PLOT, GAP, STRIP] = [18, 58, 4, 8];

export class Chart {
  #root = byId("chart", SVGSVGElement);
  #cursor = svg("line", { class: "cursor", y1: LABELS, y2: LABELS + PLOT + GAP + STRIP });
  /** Bytes a second of updates and of messages, for each column. @type {[number, number][]} */
  #rates = [];
  #columnTime = BYTES_SPAN;
  /** @type {unknown[]} */
  #drawn = [];

  /** @param {Game} game @param {() => void} redraw @param {(time: number) => void} seek */
  constructor(game, redraw, seek) {
    const root = this.#root;
    this.game = game;
    new ResizeObserver(redraw).observe(root);
    const follow = (/** @type {PointerEvent} */ event) => {
      const { left, width } = root.getBoundingClientRect();
      const part = (event.clientX - left) / width;
      if (root.hasPointerCapture(event.pointerId))
        seek(game.start + part * (game.end - game.start));
    };
    root.addEventListener("pointermove", follow);
    root.addEventListener("pointerdown", (event) => {
      root.setPointerCapture(event.pointerId);
      follow(event);
    });
  }

  /**
   * Gives the bytes a second around `time`: of updates, and of messages.
   * @param {number} time
   * @param {number} player
   * @param {{ level: Level, life: Life } | undefined} chosen
   */
  draw(time, player, chosen) {
    const { start, end } = this.game;
    const width = this.#root.clientWidth;
    const xOf = (/** @type {number} */ at) =>
      clamp((at - start) / (end - start || 1), 0, 1) * width;
    const wanted = [player, chosen, width];
    if (wanted.some((it, index) => it !== this.#drawn[index])) {
      this.#drawn = wanted;
      this.#count(player, width);
      const strip = chosen ? this.#strip(chosen.level, chosen.life, player, xOf) : [];
      this.#root.replaceChildren(...this.#plot(xOf), ...strip, this.#cursor);
    }
    for (const name of ["x1", "x2"]) this.#cursor.setAttribute(name, String(xOf(time)));
    return this.#rates[this.#columnOf(time)];
  }

  /** @param {number} time */
  #columnOf(time) {
    return Math.floor(time / this.#columnTime) - Math.floor(this.game.start / this.#columnTime);
  }

  /** @param {number} player @param {number} width */
  #count(player, width) {
    const { start, end, timeline } = this.game;
    const spans = (end - start) / BYTES_SPAN / Math.max(width / 2, 1);
    this.#columnTime = Math.max(Math.ceil(spans), 1) * BYTES_SPAN;
    this.#rates = Array.from({ length: this.#columnOf(end) + 1 }, () => [0, 0]);
    const viewers = timeline.levels.flatMap((level) => level.viewers);
    for (const [time, ...bytes] of viewers.flatMap((it) =>
      it.number === player ? it.bytes : [],
    )) {
      const rates = this.#rates[this.#columnOf(time)];
      bytes.forEach((count, kind) => (rates[kind] += (count * 1000) / this.#columnTime));
    }
  }

  /** @param {(time: number) => number} xOf */
  #plot(xOf) {
    const { start, end, timeline } = this.game;
    const totals = this.#rates.map(([updates, messages]) => updates + messages);
    // What a player gets as it joins would flatten all the rest, so the tallest columns are cut.
    const sorted = totals.filter((rate) => rate > 0).sort((a, b) => b - a);
    const peak = sorted[0] ?? 0;
    const top = Math.min(peak, 2 * (sorted[Math.ceil(sorted.length / 50)] ?? peak));
    const scale = `top ${Math.round(top)} B/s${top < peak ? `, peak ${Math.round(peak)}` : ""}`;
    const [first, floor] = [start - (start % this.#columnTime), LABELS + PLOT];
    const area = (/** @type {string} */ name, /** @type {number[]} */ rates) => {
      const steps = rates.map((rate, column) => {
        const [y, x] = [
          floor - Math.min(rate / (top || 1), 1) * PLOT,
          xOf(first + (column + 1) * this.#columnTime),
        ];
        return `V${y.toFixed(1)}H${x.toFixed(1)}`;
      });
      return svg("path", { class: name, d: `M0 ${floor}${steps.join("")}V${floor}Z` });
    };
    const levels = timeline.levels.flatMap(({ start: at, map }) => [
      svg("line", { class: "rule", x1: xOf(at), x2: xOf(at), y1: 0, y2: floor }),
      svg("text", { x: xOf(at) + 5, y: 11 }, map),
    ]);
    return [
      svg("line", { class: "rule", x1: 0, x2: xOf(end), y1: LABELS, y2: LABELS }),
      area("messages", totals),
      area(
        "updates",
        this.#rates.map(([updates]) => updates),
      ),
      ...levels,
      svg("text", { x: xOf(end), y: 11, "text-anchor": "end" }, scale),
    ];
  }

  /**
   * Even one packet's change is a pixel wide, so that a flicker shows.
   * @param {Level} level
   * @param {Life} life
   * @param {number} player
   * @param {(time: number) => number} xOf
   */
  #strip(level, life, player, xOf) {
    const changes = this.game.story(level, player, life)?.changes ?? [];
    /** @type {{ from: number, width: number, standing: Standing }[]} */
    const spans = [];
    for (let at = 0; at < changes.length; at += 2) {
      const [from, to] = [changes[at], changes[at + 2] ?? life.end ?? level.end].map(xOf);
      spans.push({
        from,
        width: to - from,
        standing: standingOf(this.game.timeline.states[changes[at + 1]]),
      });
    }
    // Narrow spans go over wide ones.
    const layers = [spans.filter((it) => it.width >= 1), spans.filter((it) => it.width < 1)];
    return layers.flatMap((layer) =>
      ["hidden", "seen", "held"].map((standing) => {
        const own = layer.filter((it) => it.standing === standing);
        const boxes = own.map(({ from, width }) => {
          return `M${from.toFixed(1)} ${LABELS + PLOT + GAP}h${Math.max(width, 1).toFixed(1)}v${STRIP}H${from.toFixed(1)}Z`;
        });
        return svg("path", { class: standing, d: boxes.join("") });
      }),
    );
  }
}
