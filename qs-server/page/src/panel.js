// The list of entities, and what is known of the chosen one.

import { byId, clamp, counted, html, seconds } from "./dom.js";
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

  /** @param {() => void} redraw @param {(life: Life | undefined) => void} choose */
  constructor(redraw, choose) {
    const box = this.#box;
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
      if (step === undefined) return;
      event.preventDefault();
      const at = this.#shown.findIndex((it) => it.life === this.#chosen);
      this.#chosen = this.#shown[clamp(at + step, 0, all - 1)]?.life;
      choose(this.#chosen);
    });
  }

  /** Scrolls an entity into sight. @param {Life | undefined} life */
  reveal(life) {
    const [box, at] = [this.#box, this.#shown.findIndex((it) => it.life === life)];
    if (at >= 0) box.scrollTop = clamp(box.scrollTop, (at + 1) * ROW - box.clientHeight, at * ROW);
  }

  /** @param {Sighting[]} shown @param {Life | undefined} chosen */
  draw(shown, chosen) {
    [this.#shown, this.#chosen] = [shown, chosen];
    const box = this.#box;
    this.#rows.style.height = `${shown.length * ROW}px`;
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

/**
 * @param {Game} game
 * @param {number} time
 * @param {number} player
 * @param {Life | undefined} chosen
 * @param {Sighting | undefined} entity The chosen one, if it exists at this time.
 */
export function showDetails(game, time, player, chosen, entity) {
  const [title, verdict, facts] = ["chosen", "verdict", "facts"].map((id) => byId(id, HTMLElement));
  /** Only a change is written, because a screen reader says each. @param {HTMLElement} element @param {string} text */
  const say = (element, text) => element.textContent === text || (element.textContent = text);
  verdict.className = entity?.standing ?? "";
  if (!chosen || !entity) {
    say(title, chosen ? `Entity ${chosen.number}` : "No entity is chosen");
    say(
      verdict,
      chosen
        ? "It does not exist at this time."
        : "Click one, or pick it from the list, to see why it is sent or hidden.",
    );
    facts.replaceChildren();
    return;
  }

  const { texts } = game.timeline;
  const { looks, origin, label, story, state } = entity;
  say(title, `Entity ${chosen.number}: ${label}`);
  say(
    verdict,
    state ? `${state.outcome}: ${state.reason}` : `Player ${player} has had no packet with it.`,
  );
  const change = story ? changeAt(story, time) : -1;
  const rows = {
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
    origin: origin.map(Math.round).join(" "),
    explain: `--player ${player} --entity ${chosen.number} --at ${seconds(time)}`,
  };
  const pairs = Object.entries(rows).flatMap(([name, value]) =>
    value ? [html("dt", "", name), html("dd", "", value)] : [],
  );
  // Text that is replaced cannot be selected for copying.
  if (facts.textContent !== pairs.map((it) => it.textContent).join(""))
    facts.replaceChildren(...pairs);
}
