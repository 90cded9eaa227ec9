// The list of entities, and what is known of the chosen one.

import { byId, clamp, counted, html, say, seconds } from "./dom.js";
import { changeAt } from "./game.js";

/** @import { Life } from "./types.d.ts" */
/** @import { Game, Sighting } from "./game.js" */

/** In pixels, as in the style sheet. */
const ROW = 24;

/** A list box that has elements only for the rows in sight, since a level can have thousands. */
export class EntityList {
  #box = byId("list", HTMLElement);
  #rows = byId("rows", HTMLElement);
  /** @type {Sighting[]} */
  #shown = [];
  /** @type {Life | undefined} */
  #chosen;
  #isRevealDue = false;

  /** @param {() => void} redraw @param {(life: Life | undefined) => void} choose */
  constructor(redraw, choose) {
    const box = this.#box;
    this.choose = choose;
    new ResizeObserver(redraw).observe(box);
    box.addEventListener("scroll", redraw);
    // By place, because a row may be replaced between the press and the release.
    this.#rows.addEventListener("pointerdown", ({ clientY }) => {
      choose(
        this.#shown[Math.floor((clientY - this.#rows.getBoundingClientRect().top) / ROW)]?.life,
      );
    });
    box.addEventListener("keydown", (event) => {
      const [page, all] = [Math.floor(box.clientHeight / ROW), this.#shown.length];
      /** @type {Record<string, number | undefined>} */
      const steps = {
        ArrowUp: -1,
        ArrowDown: 1,
        PageUp: -page,
        PageDown: page,
        Home: -all,
        End: all,
      };
      const step = steps[event.key];
      if (step === undefined || all === 0) return;
      event.preventDefault();
      const at = this.#shown.findIndex((it) => it.life === this.#chosen);
      this.#chosen = this.#shown[clamp(at + step, 0, all - 1)]?.life;
      choose(this.#chosen);
    });
  }

  /** Has the next drawing scroll the chosen entity into sight. */
  reveal() {
    this.#isRevealDue = true;
  }

  /** Takes the focus, and chooses the first entity unless one of its own is chosen. */
  enter() {
    if (this.#shown.length === 0) return;
    this.#box.focus();
    this.choose((this.#shown.find((it) => it.life === this.#chosen) ?? this.#shown[0]).life);
  }

  /** @param {Sighting[]} shown @param {Life | undefined} chosen */
  draw(shown, chosen) {
    [this.#shown, this.#chosen] = [shown, chosen];
    const box = this.#box;
    this.#rows.style.height = `${shown.length * ROW}px`;
    const at = this.#isRevealDue ? shown.findIndex((it) => it.life === chosen) : -1;
    if (at >= 0) box.scrollTop = clamp(box.scrollTop, (at + 1) * ROW - box.clientHeight, at * ROW);
    this.#isRevealDue = false;
    const first = Math.floor(box.scrollTop / ROW);
    const inSight = shown.slice(first, first + Math.ceil(box.clientHeight / ROW) + 1);
    box.removeAttribute("aria-activedescendant");
    const rows = inSight.map(({ life, label, standing, state }, index) => {
      const row = html(
        "div",
        "row",
        html("span", `mark ${standing}`),
        html("span", "number", String(life.number)),
        html("bdi", "label", label),
        html(
          "span",
          "why",
          (standing === "hidden" && !state?.is_seen ? state?.reason : standing) ?? "",
        ),
      );
      Object.assign(row, {
        id: `entity-${life.number}`,
        role: "option",
        ariaSelected: String(life === chosen),
        ariaPosInSet: String(first + index + 1),
        ariaSetSize: String(shown.length),
      });
      row.style.top = `${(first + index) * ROW}px`;
      if (life === chosen) box.setAttribute("aria-activedescendant", row.id);
      return row;
    });
    this.#rows.replaceChildren(...rows);
  }
}

/** Says what a free slot held last, and holds next. @param {Game} game @param {number} time @param {number} slot */
function whileFree(game, time, slot) {
  const lives = game.lives(slot, 0);
  const name = (/** @type {(typeof lives)[number]} */ { level, life }) =>
    `${game.label(life, life.looks[0][1])} on ${level.map}`;
  const last = lives.findLast((it) => it.life.start <= time);
  const next = lives.find((it) => it.life.start > time);
  return {
    before: last && `${name(last)}, until ${seconds(last.life.end ?? last.level.end)} s`,
    next: next && `${name(next)}, from ${seconds(next.life.start)} s`,
  };
}

/**
 * @param {Game} game
 * @param {number} time
 * @param {number} player
 * @param {number | undefined} slot The chosen one.
 * @param {Sighting | undefined} entity What it holds at this time.
 */
export function showDetails(game, time, player, slot, entity) {
  const [title, verdict] = ["chosen", "verdict"].map((id) => byId(id, HTMLElement));
  verdict.className = entity?.standing ?? "";
  if (slot === undefined) {
    say(title, "No entity is chosen");
    say(verdict, "Click one, or pick it from the list, to see why it is sent or hidden.");
    return showFacts({});
  }
  if (!entity) {
    say(title, `Entity ${slot}`);
    say(verdict, "Its slot is free at this time.");
    return showFacts(whileFree(game, time, slot));
  }

  const { texts } = game.timeline;
  const { life, looks, origin, label, story, state } = entity;
  say(title, `Entity ${slot}: ${label}`);
  say(
    verdict,
    state ? `${state.outcome}: ${state.reason}` : `Player ${player} has had no packet with it.`,
  );
  const change = story ? changeAt(story, time) : -1;
  const lives = game.lives(slot, player);
  const turn = lives.findIndex((it) => it.life === life) + 1;
  showFacts({
    values: state?.values,
    since:
      story &&
      state &&
      `${seconds(story.changes[change * 2])} s, change ${change + 1} of ${story.changes.length / 2}`,
    sent:
      story &&
      looks.sends &&
      `${counted(story.updates, "update")}, ${counted(story.bytes, "byte")} in all`,
    class: texts[looks.class] !== label && texts[looks.class],
    name: texts[looks.name] !== label && texts[looks.name],
    model: texts[looks.model],
    attached: looks.attached_to !== null && `to entity ${looks.attached_to}`,
    place: origin.map(Math.round).join(" "),
    slot:
      lives.length > 1 && `entity ${turn} of ${lives.length} in it, from ${seconds(life.start)} s`,
    explain: state && `--player ${player} --entity ${slot} --at ${seconds(time)}`,
  });
}

/** @param {Record<string, string | false | undefined>} rows Those with no text are left out. */
function showFacts(rows) {
  const facts = byId("facts", HTMLElement);
  const pairs = Object.entries(rows).flatMap(([name, value]) =>
    value ? [html("dt", "", name), html("dd", "", value)] : [],
  );
  // Text that is replaced cannot be selected for copying.
  if (facts.textContent !== pairs.map((it) => it.textContent).join(""))
    facts.replaceChildren(...pairs);
}
