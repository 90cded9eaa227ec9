// Holds what the reader has chosen, and ties the page's parts to it.

import { Chart } from "./chart.js";
import { byId, clamp, seconds } from "./dom.js";
import { Game, unpack } from "./game.js";
import { MapView } from "./map.js";
import { EntityList, showDetails } from "./panel.js";

/** @import { Level, Life } from "./types.d.ts" */
/** @import { Sighting } from "./game.js" */

class Page {
  #slider = byId("time", HTMLInputElement);
  #player = byId("player", HTMLSelectElement);
  #speed = byId("speed", HTMLSelectElement);
  #filter = byId("filter", HTMLInputElement);
  #which = byId("which", HTMLSelectElement);
  #cutAway = byId("cut-away", HTMLInputElement);
  /** @type {{ level: Level, life: Life } | undefined} */
  #chosen;
  /** The browser's time at the last drawing, while the game plays. @type {number | undefined} */
  #playedAt;
  #isDrawingDue = false;

  /** @param {Game} game */
  constructor(game) {
    const redraw = () => this.#redraw();
    const choose = (/** @type {Life | undefined} */ life) => this.#choose(life);
    this.game = game;
    this.time = game.start;
    this.map = new MapView(redraw, choose);
    this.list = new EntityList(redraw, choose);
    this.chart = new Chart(game, redraw, (time) => this.#seek(time));

    const players = game
      .players()
      .map(([number, name]) => new Option(`${number}: ${name}`, String(number)));
    this.#player.append(...(players.length > 0 ? players : [new Option("none", "0")]));
    Object.assign(this.#slider, { min: game.start, max: game.end });
    this.#slider.addEventListener("input", () => this.#seek(this.#slider.valueAsNumber));
    for (const input of [this.#player, this.#filter, this.#which, this.#cutAway])
      input.addEventListener("input", redraw);
    const buttons = {
      play: () => this.#togglePlay(),
      "zoom-in": () => this.map.zoom(1.5),
      "zoom-out": () => this.map.zoom(1 / 1.5),
      fit: () => this.map.fit(),
      earlier: () => this.#skipToChange(-1),
      later: () => this.#skipToChange(1),
    };
    for (const [id, act] of Object.entries(buttons))
      byId(id, HTMLButtonElement).addEventListener("click", act);
    document.addEventListener("keydown", (event) => this.#onKey(event));
    byId("notice", HTMLElement).textContent = game.timeline.is_full
      ? "The rest of the game did not fit."
      : "";
  }

  /** @param {number} time */
  #seek(time) {
    this.time = clamp(time, this.game.start, this.game.end);
    this.#redraw();
  }

  /** @param {Life | undefined} life */
  #choose(life) {
    const level = life && this.game.timeline.levels.find((it) => it.entities.includes(life));
    this.#chosen = life && level && { level, life };
    this.list.reveal(life);
    this.#redraw();
  }

  /** Goes to the chosen entity's next change of state, or its last. @param {1 | -1} way */
  #skipToChange(way) {
    if (!this.#chosen) return;
    const story = this.game.story(
      this.#chosen.level,
      Number(this.#player.value),
      this.#chosen.life,
    );
    const times = story?.changes.filter((time, at) => at % 2 === 0 && (time - this.time) * way > 0);
    this.#seek(times?.at(way > 0 ? 0 : -1) ?? this.time);
  }

  #togglePlay() {
    this.#playedAt = this.#playedAt === undefined ? performance.now() : undefined;
    this.#seek(
      this.#playedAt !== undefined && this.time >= this.game.end ? this.game.start : this.time,
    );
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    const { target, key } = event;
    const isTaken =
      target === this.#filter ||
      target instanceof HTMLSelectElement ||
      (key === " " && (target instanceof HTMLButtonElement || target === this.#cutAway));
    if (isTaken || event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
    const step = event.shiftKey ? 1000 : this.game.timeline.interval;
    /** @type {Record<string, (() => void) | undefined>} */
    const actions = {
      " ": () => this.#togglePlay(),
      ArrowLeft: () => this.#seek(this.time - step),
      ArrowRight: () => this.#seek(this.time + step),
      PageUp: () => this.#seek(this.time - 10_000),
      PageDown: () => this.#seek(this.time + 10_000),
      Home: () => this.#seek(this.game.start),
      End: () => this.#seek(this.game.end),
      ",": () => this.#skipToChange(-1),
      ".": () => this.#skipToChange(1),
      "+": () => this.map.zoom(1.5),
      "=": () => this.map.zoom(1.5),
      "-": () => this.map.zoom(1 / 1.5),
      0: () => this.map.fit(),
      w: () => this.map.pan(0, -60),
      a: () => this.map.pan(-60, 0),
      s: () => this.map.pan(0, 60),
      d: () => this.map.pan(60, 0),
      "/": () => this.#filter.focus(),
      "?": () => byId("keys", HTMLElement).togglePopover(),
    };
    if (key === "Escape") this.#choose(undefined);
    const action = actions[key];
    if (!action) return;
    event.preventDefault();
    action();
  }

  #redraw() {
    if (this.#isDrawingDue) return;
    this.#isDrawingDue = true;
    requestAnimationFrame(() => {
      this.#isDrawingDue = false;
      if (this.#playedAt !== undefined) {
        const now = performance.now();
        this.#seek(this.time + (now - this.#playedAt) * Number(this.#speed.value));
        this.#playedAt = this.time < this.game.end ? now : undefined;
      }
      this.#draw();
    });
  }

  /** @param {Sighting} entity */
  #isWanted({ life, looks, label, standing }) {
    const [{ texts }, which] = [this.game.timeline, this.#which.value];
    const wanted = this.#filter.value.trim().toLowerCase();
    const isSent = life.is_player || looks.sends || texts[looks.model] !== "";
    const fits = (/** @type {string} */ text) => text.toLowerCase().includes(wanted);
    return (
      (which === "all" || (isSent && (which === "sendable" || which === standing))) &&
      (wanted === "" || wanted === String(life.number) || fits(label) || fits(texts[looks.class]))
    );
  }

  #draw() {
    const { game } = this;
    const [time, player, life] = [
      Math.round(this.time),
      Number(this.#player.value),
      this.#chosen?.life,
    ];
    const moment = game.at(time, player);
    const { level, viewer, entities } = moment;
    const listed = entities.filter((entity) => this.#isWanted(entity));
    const always = entities.filter((it) => it.life === life || it.life.number === viewer?.number);
    const plan = game.timeline.plans[level.plan];
    this.map.draw(plan, moment, [...new Set([...listed, ...always])], life, this.#cutAway.checked);
    this.list.draw(listed, life);
    showDetails(
      game,
      time,
      player,
      life,
      entities.find((it) => it.life === life),
    );
    const [updates, messages] = this.chart.draw(time, player, this.#chosen);

    const seen = entities.filter((it) => it.state?.is_seen).length;
    const held = entities.filter((it) => it.standing === "held").length;
    const texts = {
      map: level.map,
      title: level.title === level.map ? "" : level.title,
      counts: viewer
        ? `sees ${seen} and holds ${held} of ${entities.length}`
        : "is not in the game",
      "phs-label": viewer && !moment.phs ? "no PHS: all is heard" : "PHS",
      clock: `${seconds(time)} s`,
      "update-rate": `${Math.round(updates)} B/s of updates`,
      "message-rate": `${Math.round(messages)} B/s of messages`,
      play: this.#playedAt === undefined ? "Play" : "Pause",
    };
    for (const [id, text] of Object.entries(texts)) {
      const element = byId(id, HTMLElement);
      if (element.textContent !== text) element.textContent = text;
    }
    document.title = `${level.map} · qs view`;
    Object.assign(this.#slider, { valueAsNumber: time, ariaValueText: `${seconds(time)} seconds` });
    for (const id of ["earlier", "later"]) byId(id, HTMLButtonElement).disabled = !life;
  }
}

try {
  const timeline = await unpack(byId("timeline", HTMLScriptElement).text);
  if (timeline.levels.length === 0) throw new Error("it has no frames");
  new Page(new Game(timeline));
} catch (error) {
  byId("notice", HTMLElement).textContent = `The game cannot be shown: ${error}`;
  throw error;
}
