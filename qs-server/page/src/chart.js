// Bytes over time, and under them the chosen entity's standing over time.

import { byId, clamp, svg } from "./dom.js";
import { SPAN, spanOf, standingOf } from "./game.js";

/** @import { Game, Standing } from "./game.js" */

/** Heights in pixels: of the labels, the plot, and the gap and strip under it. */
const [LABELS, PLOT, GAP, STRIP] = [18, 74, 4, 8];
/** In pixels: the least width of a column, and of a level that is named. */
const [COLUMN, NAMED] = [3, 24];

/** The bytes of a span, as bytes a second. @param {number} bytes */
export function rateOf(bytes) {
  return (bytes * 1000) / SPAN;
}

export class Chart {
  #root = byId("chart", SVGSVGElement);
  #cursor = svg("line", { class: "cursor", y1: LABELS, y2: LABELS + PLOT + GAP + STRIP });
  /** The player's spans, the most bytes first. @type {{ span: number, bytes: number }[]} */
  #ranked = [];
  /** The span that each column shows: its tallest, so that no width flattens a spike. @type {(number | undefined)[]} */
  #columns = [];
  #columnTime = SPAN;
  #player = 0;
  /** @type {unknown[]} */
  #drawn = [];

  /** @param {Game} game @param {() => void} redraw @param {(time: number) => void} seek */
  constructor(game, redraw, seek) {
    const root = this.#root;
    this.game = game;
    new ResizeObserver(redraw).observe(root);
    const follow = (/** @type {PointerEvent} */ event) => {
      const { left, width } = root.getBoundingClientRect();
      const time = game.start + ((event.clientX - left) / width) * (game.end - game.start);
      if (root.hasPointerCapture(event.pointerId)) seek(this.#shownAt(time));
    };
    root.addEventListener("pointermove", follow);
    root.addEventListener("pointerdown", (event) => {
      root.setPointerCapture(event.pointerId);
      follow(event);
    });
  }

  /** A time within the span that the column at `time` shows. @param {number} time */
  #shownAt(time) {
    const span = this.#columns[this.#columnOf(time)];
    if (span === undefined) return time;
    return span === spanOf(time) ? Math.max(span, this.game.packetBy(time, this.#player)) : span;
  }

  /** The start of the span with the most bytes, or with the next most after `last`. @param {number} [last] */
  peakAfter(last) {
    const next = this.#ranked.findIndex((it) => it.span === last) + 1;
    return (this.#ranked[next] ?? this.#ranked.at(0))?.span;
  }

  /** @param {number} time @param {number} player @param {number | undefined} chosen A slot. */
  draw(time, player, chosen) {
    const { start, end } = this.game;
    const width = this.#root.clientWidth;
    const xOf = (/** @type {number} */ at) =>
      clamp((at - start) / (end - start || 1), 0, 1) * width;
    const wanted = [player, chosen, width];
    if (wanted.some((it, index) => it !== this.#drawn[index])) {
      [this.#drawn, this.#player] = [wanted, player];
      this.#divide(width);
      const strip = chosen === undefined ? [] : this.#strip(chosen, xOf);
      const parts = [...this.#plot(chosen, xOf), ...this.#levels(xOf), ...strip, this.#cursor];
      this.#root.replaceChildren(...parts);
    }
    for (const name of ["x1", "x2"]) this.#cursor.setAttribute(name, String(xOf(time)));
  }

  /** @param {number} time */
  #columnOf(time) {
    return Math.floor(time / this.#columnTime) - Math.floor(this.game.start / this.#columnTime);
  }

  /** @param {number} width */
  #divide(width) {
    const { start, end } = this.game;
    const spans = (end - start) / SPAN / Math.max(width / COLUMN, 1);
    this.#columnTime = Math.max(Math.ceil(spans), 1) * SPAN;
    this.#ranked = [...this.game.bytes(this.#player)]
      .map(([span, [updates, messages]]) => ({ span, bytes: updates + messages }))
      .filter((it) => it.bytes > 0)
      .sort((a, b) => b.bytes - a.bytes);
    this.#columns = Array.from({ length: this.#columnOf(end) + 1 });
    for (const { span } of this.#ranked) this.#columns[this.#columnOf(span)] ??= span;
  }

  /** @param {number | undefined} chosen @param {(time: number) => number} xOf */
  #plot(chosen, xOf) {
    const [game, ranked] = [this.game, this.#ranked];
    // What a player gets as it joins would flatten all the rest, so the tallest spans are cut.
    const peak = ranked.at(0)?.bytes ?? 0;
    const top = Math.min(peak, 2 * (ranked.at(Math.ceil(ranked.length / 50))?.bytes ?? peak));
    byId("scale", HTMLElement).textContent =
      `top ${rateOf(top)} B/s${top < peak ? `, peak ${rateOf(peak)}` : ""}`;
    const [first, floor] = [game.start - (game.start % this.#columnTime), LABELS + PLOT];
    /** @param {string} name @param {(span: number) => number} bytesIn */
    const area = (name, bytesIn) => {
      const steps = this.#columns.map((span, column) => {
        const part = span === undefined ? 0 : Math.min(bytesIn(span) / top, 1);
        const x = xOf(first + (column + 1) * this.#columnTime);
        return `V${(floor - part * PLOT).toFixed(1)}H${x.toFixed(1)}`;
      });
      return svg("path", { class: name, d: `M0 ${floor}${steps.join("")}V${floor}Z` });
    };
    const bytes = (/** @type {number} */ span) => game.bytes(this.#player).get(span) ?? [0, 0];
    /** @type {Map<number, number>} */
    const own = new Map();
    for (const { story } of chosen === undefined ? [] : game.lives(chosen, this.#player)) {
      for (let at = 0; story && at < story.spans.length; at += 2)
        own.set(story.spans[at], (own.get(story.spans[at]) ?? 0) + story.spans[at + 1]);
    }
    return [
      svg("line", { class: "rule", x1: 0, x2: xOf(game.end), y1: LABELS, y2: LABELS }),
      area("messages", (span) => bytes(span)[0] + bytes(span)[1]),
      area("updates", (span) => bytes(span)[0]),
      area("own", (span) => own.get(span) ?? 0),
    ];
  }

  /** A line where each level starts, and its name, cut off where the next starts. @param {(time: number) => number} xOf */
  #levels(xOf) {
    const { timeline, end } = this.game;
    return timeline.levels.flatMap(({ start, map }, index, levels) => {
      const [x, next] = [xOf(start), xOf(levels[index + 1]?.start ?? end)];
      const line = svg("line", { class: "rule", x1: x, x2: x, y1: 0, y2: LABELS + PLOT });
      if (next - x < NAMED) return [line];
      const room = svg("svg", { x: x + 5, width: next - x - 8, height: LABELS });
      room.append(svg("text", { y: 11 }, map));
      return [line, room];
    });
  }

  /**
   * Even one packet's change is a pixel wide, so that a flicker shows.
   * @param {number} chosen
   * @param {(time: number) => number} xOf
   */
  #strip(chosen, xOf) {
    /** @type {{ from: number, width: number, standing: Standing }[]} */
    const spans = [];
    for (const { level, life, story } of this.game.lives(chosen, this.#player)) {
      const changes = story?.changes ?? [];
      for (let at = 0; at < changes.length; at += 2) {
        const [from, to] = [changes[at], changes[at + 2] ?? life.end ?? level.end].map(xOf);
        const standing = standingOf(this.game.timeline.states[changes[at + 1]]);
        spans.push({ from, width: to - from, standing });
      }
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
