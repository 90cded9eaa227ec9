// What one player was sent in a tenth of a second, by class, entity and kind of message.

import { byId, counted, html, seconds } from "./dom.js";
import { SPAN, spanOf } from "./game.js";

/** @import { Life } from "./types.d.ts" */
/** @import { Game } from "./game.js" */

/** How many classes get a row, and how many entities of each a button. */
const [MOST_CLASSES, MOST_SENDERS] = [50, 6];

/** @param {{ bytes: number }[]} parts */
function bytesOf(parts) {
  return parts.reduce((sum, it) => sum + it.bytes, 0);
}

export class TrafficTable {
  #table = byId("senders", HTMLElement);
  #drawn = "";

  /** @param {Game} game @param {(life: Life) => void} choose */
  constructor(game, choose) {
    this.game = game;
    this.choose = choose;
  }

  /** @param {number} time @param {number} player */
  draw(time, player) {
    const span = spanOf(time);
    if (this.#drawn === `${span} ${player}`) return;
    this.#drawn = `${span} ${player}`;

    const [updates, messages] = this.game.bytes(player).get(span) ?? [0, 0];
    const senders = this.game.senders(span, player);
    const classes = [...Map.groupBy(senders, (it) => it.name)]
      .map(([name, own]) => ({ name, bytes: bytesOf(own), notes: this.#buttons(own) }))
      .sort((a, b) => b.bytes - a.bytes);
    const rest = [
      ...[...Map.groupBy(this.game.messages(span, player), (it) => it.name)].map(([name, own]) => {
        return { name, bytes: bytesOf(own), notes: [html("span", "messages", "messages")] };
      }),
      { name: "(other classes)", bytes: bytesOf(classes.splice(MOST_CLASSES)), notes: [] },
      { name: "(freed in the same frame)", bytes: updates - bytesOf(senders), notes: [] },
    ];
    const rows = [...classes, ...rest.filter((it) => it.bytes > 0)]
      .sort((a, b) => b.bytes - a.bytes)
      .map(({ name, bytes, notes }) =>
        html(
          "li",
          "",
          html("span", "bytes", String(bytes)),
          html("bdi", "label", name),
          html("span", "entities", ...notes),
        ),
      );
    // The keyboard would lose its place with a button that goes.
    if (this.#table.contains(document.activeElement)) this.#table.focus();
    this.#table.replaceChildren(...rows);
    byId("span", HTMLElement).textContent =
      `${counted(updates + messages, "byte")} from ${seconds(span)} to ${seconds(span + SPAN)} s`;
  }

  /** @param {{ life: Life, bytes: number }[]} senders The most bytes first. */
  #buttons(senders) {
    const buttons = senders.slice(0, MOST_SENDERS).map(({ life, bytes }) => {
      const button = html("button", "", `#${life.number} `, html("span", "faint", `${bytes} B`));
      button.ariaLabel = `Entity ${life.number}, ${counted(bytes, "byte")}`;
      button.addEventListener("click", () => this.choose(life));
      return button;
    });
    const more = senders.length - MOST_SENDERS;
    return more > 0 ? [...buttons, html("span", "faint", `and ${more} more`)] : buttons;
  }
}
