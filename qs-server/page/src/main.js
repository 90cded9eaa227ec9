// Holds what the reader has chosen, and ties the page's parts to it.

import { Address } from "./address.js";
import { Chart, rateOf } from "./chart.js";
import { byId, clamp, counted, say, seconds } from "./dom.js";
import { Game, spanOf, unpack } from "./game.js";
import { onKeys, onShortcuts } from "./keys.js";
import { MapView } from "./map.js";
import { EntityList, showDetails } from "./panel.js";
import { TrafficTable } from "./traffic.js";

/** @import { Life } from "./types.d.ts" */
/** @import { Sighting } from "./game.js" */

class Page {
  #slider = byId("time", HTMLInputElement);
  #player = byId("player", HTMLSelectElement);
  #speed = byId("speed", HTMLSelectElement);
  #filter = byId("filter", HTMLInputElement);
  #which = byId("which", HTMLSelectElement);
  #cutAway = byId("cut-away", HTMLInputElement);
  /** A slot, as with `explain --entity`: whatever is in it is chosen. @type {number | undefined} */
  #chosen;
  /** The browser's time at the last drawing, while the game plays. @type {number | undefined} */
  #playedAt;
  /** The span that "Next peak" last went to. @type {number | undefined} */
  #peak;
  #isDrawingDue = false;

  /** @param {Game} game */
  constructor(game) {
    const redraw = () => this.#redraw();
    const choose = (/** @type {Life | undefined} */ life) => this.#choose(life?.number);
    this.game = game;
    this.time = game.start;
    this.map = new MapView(redraw, choose);
    this.list = new EntityList(redraw, choose);
    this.chart = new Chart(game, redraw, (time) => this.#seek(time));
    this.traffic = new TrafficTable(game, (life) => this.#goTo(life));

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
      peak: () => this.#skipToPeak(),
    };
    for (const [id, act] of Object.entries(buttons))
      byId(id, HTMLButtonElement).addEventListener("click", act);
    this.#listenToKeys();
    this.address = new Address((values) => this.#restore(values));
  }

  #listenToKeys() {
    const { game, map, list } = this;
    const help = byId("keys", HTMLElement);
    const step = (/** @type {number} */ way) => (/** @type {KeyboardEvent} */ event) =>
      this.#seek(this.time + way * (event.shiftKey ? 1000 : game.timeline.interval));
    onShortcuts({
      " ": () => this.#togglePlay(),
      ArrowLeft: step(-1),
      ArrowRight: step(1),
      PageUp: () => this.#seek(this.time - 10_000),
      PageDown: () => this.#seek(this.time + 10_000),
      Home: () => this.#seek(game.start),
      End: () => this.#seek(game.end),
      ",": () => this.#skipToChange(-1),
      ".": () => this.#skipToChange(1),
      p: () => this.#skipToPeak(),
      "+": () => map.zoom(1.5),
      "=": () => map.zoom(1.5),
      "-": () => map.zoom(1 / 1.5),
      0: () => map.fit(),
      w: () => map.pan(0, -60),
      a: () => map.pan(-60, 0),
      s: () => map.pan(0, 60),
      d: () => map.pan(60, 0),
      "/": () => this.#filter.select(),
      "?": () => help.togglePopover(),
      Escape: () => {
        if (help.matches(":popover-open")) return help.hidePopover();
        if (document.activeElement instanceof HTMLElement) document.activeElement.blur();
        this.#choose(undefined);
      },
    });
    const enterList = () => {
      // The list must have heard of the last letter.
      this.#draw();
      list.enter();
    };
    onKeys(this.#filter, {
      Enter: enterList,
      ArrowDown: enterList,
      Escape: () => {
        this.#filter.value = "";
        this.#filter.blur();
        this.#redraw();
      },
    });
    onKeys(this.#slider, {
      ArrowUp: () => this.#seek(this.#shownTime + 1),
      ArrowDown: () => this.#seek(game.packetBy(this.#shownTime - 1, this.#playerNumber)),
    });
  }

  /** @param {URLSearchParams} values */
  #restore(values) {
    const { game } = this;
    /** @type {Set<string>} */
    const unused = new Set(values.keys());
    /** @param {string} name @param {(text: string) => boolean} fits */
    const text = (name, fits) => {
      const value = values.get(name);
      return value !== null && fits(value) && unused.delete(name) ? value : undefined;
    };
    /** @param {string} name @param {(value: number) => boolean} fits */
    const number = (name, fits) => {
      const value = text(name, (it) => it.trim() !== "" && fits(Number(it)));
      return value === undefined ? undefined : Number(value);
    };
    for (const [name, menu] of Object.entries({ player: this.#player, show: this.#which })) {
      const choices = [...menu.options].map((it) => it.value);
      menu.value = text(name, (it) => choices.includes(it)) ?? choices[0];
    }
    this.#filter.value = text("find", () => true) ?? "";
    this.#cutAway.checked = text("cut", (it) => it === "1") !== undefined;
    const time = number("t", (it) => it >= 0 && Math.round(it * 1000) <= game.end) ?? 0;
    // The product of a decimal can be a hair over its whole number.
    this.#seek(Math.ceil(time * 1000 - 1e-6));
    this.#choose(number("entity", (it) => game.lives(it, 0).length > 0));
    const [x, y] = ["x", "y"].map((name) => number(name, Number.isFinite));
    const scale = number("zoom", (it) => it > 0);
    const plan = game.timeline.plans[game.levelAt(this.time).plan];
    this.map.restore(plan, { x, y, scale });

    const notices = [
      game.timeline.is_full && "The rest of the game did not fit.",
      unused.size > 0 &&
        `Not in this game, and left out of the address: ${[...unused].join(", ")}.`,
    ];
    say(byId("notice", HTMLElement), notices.filter(Boolean).join(" "));
  }

  get #playerNumber() {
    return Number(this.#player.value);
  }

  /** At rest it is that of a packet: the one that `explain --at` would choose. */
  get #shownTime() {
    const time = Math.round(this.time);
    return this.#playedAt === undefined ? this.game.packetAt(time, this.#playerNumber) : time;
  }

  /** @param {number} time */
  #seek(time) {
    this.time = clamp(time, this.game.start, this.game.end);
    this.#redraw();
  }

  /** @param {number | undefined} slot */
  #choose(slot) {
    this.#chosen = slot;
    this.list.reveal();
    this.#redraw();
  }

  /** Chooses an entity of this span, at a time at which it exists. @param {Life} life */
  #goTo(life) {
    const time = this.#shownTime;
    if (!this.game.at(time, 0).entities.some((it) => it.life === life))
      this.#seek(Math.max(life.start, spanOf(time)));
    this.#choose(life.number);
  }

  /** Goes to the chosen slot's next change of state, or its last. @param {1 | -1} way */
  #skipToChange(way) {
    if (this.#chosen === undefined) return;
    const now = this.#shownTime;
    const times = this.game
      .lives(this.#chosen, this.#playerNumber)
      .flatMap(({ life, story }) => story?.changes.filter((_, at) => at % 2 === 0) ?? [life.start])
      .filter((time) => (this.game.packetAt(time, this.#playerNumber) - now) * way > 0);
    this.#seek(times.at(way > 0 ? 0 : -1) ?? this.time);
  }

  #skipToPeak() {
    this.#peak = this.chart.peakAfter(spanOf(this.time) === this.#peak ? this.#peak : undefined);
    this.#seek(this.#peak ?? this.time);
  }

  #togglePlay() {
    this.#playedAt = this.#playedAt === undefined ? performance.now() : undefined;
    this.#seek(
      this.#playedAt !== undefined && this.time >= this.game.end ? this.game.start : this.time,
    );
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

  /** The entities that the search and the menu leave. It says why, if there are none. @param {Sighting[]} entities */
  #find(entities) {
    const [{ texts }, which, typed] = [
      this.game.timeline,
      this.#which.value,
      this.#filter.value.trim(),
    ];
    const wanted = typed.toLowerCase();
    const fitting = entities.filter(
      ({ life, looks, label }) =>
        wanted === String(life.number) ||
        [label, texts[looks.class], texts[looks.name]].some((it) =>
          it.toLowerCase().includes(wanted),
        ),
    );
    const listed = fitting.filter(({ life, looks, standing }) => {
      const isSent = life.is_player || looks.sends || texts[looks.model] !== "";
      return which === "all" || (isSent && (which === "sendable" || which === standing));
    });
    const none = `No ${which === "all" ? "" : `${which} `}entity ${typed ? `matches “${typed}”` : "exists"}`;
    const others = fitting.length > 0 ? ` “All” has ${counted(fitting.length, "other")}.` : "";
    say(byId("no-match", HTMLElement), listed.length > 0 ? "" : `${none} at this time.${others}`);
    return listed;
  }

  #draw() {
    const { game } = this;
    const [time, player, slot] = [this.#shownTime, this.#playerNumber, this.#chosen];
    const moment = game.at(time, player);
    const { level, viewer, entities } = moment;
    const chosen = entities.find((it) => it.life.number === slot);
    const listed = this.#find(entities);
    const always = entities.filter((it) => it === chosen || it.life.number === viewer?.number);
    const [plan, shown] = [game.timeline.plans[level.plan], [...new Set([...listed, ...always])]];
    this.map.draw(plan, moment, shown, chosen?.life, this.#cutAway.checked);
    this.list.draw(listed, chosen?.life);
    showDetails(game, time, player, slot, chosen);
    this.chart.draw(time, player, slot);
    this.traffic.draw(time, player);

    const [updates, messages] = game.bytes(player).get(spanOf(time)) ?? [0, 0];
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
      "update-rate": `${rateOf(updates)} B/s of updates`,
      "message-rate": `${rateOf(messages)} B/s of messages`,
      play: this.#playedAt === undefined ? "Play" : "Pause",
    };
    for (const [id, text] of Object.entries(texts)) say(byId(id, HTMLElement), text);
    document.title = `${level.map} · qs view`;
    Object.assign(this.#slider, { valueAsNumber: time, ariaValueText: `${seconds(time)} seconds` });
    // A button that is really disabled would take the keyboard's place with it.
    for (const id of ["earlier", "later"])
      byId(id, HTMLButtonElement).ariaDisabled = String(slot === undefined);

    const { place } = this.map;
    this.address.keep({
      t: seconds(time),
      player,
      entity: slot,
      x: place?.x.toFixed(1),
      y: place?.y.toFixed(1),
      zoom: place?.scale.toPrecision(5),
      find: this.#filter.value,
      show: this.#which.selectedIndex > 0 ? this.#which.value : "",
      cut: this.#cutAway.checked ? 1 : "",
    });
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
