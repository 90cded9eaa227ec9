// The map from above: its camera, and the entities over its floors.

import { byId, clamp, colour } from "./dom.js";
import { Floors, boundsOf } from "./floors.js";
import { drawLabels } from "./labels.js";

/** @import { Life, Plan } from "./types.d.ts" */
/** @import { Moment, Sighting } from "./game.js" */
/** @import { Camera } from "./floors.js" */

/**
 * @typedef {object} Place What the map shows, whatever its size.
 * @property {number} x The point at its middle.
 * @property {number} y
 * @property {number} scale The page's pixels for each unit.
 */

/** In the page's pixels: how near a click must be, and how far a press moves before it is a drag. */
const [REACH, SLIP] = [12, 4];
/** Room around a fitted map, for the buttons and the legend. */
const MARGIN = 44;
/** In units: about how far over a player the floors are cut away. */
const HEADROOM = 64;
const [LEAST_SCALE, MOST_SCALE] = [0.001, 8];

/** @param {HTMLCanvasElement} canvas */
function contextOf(canvas) {
  const context = canvas.getContext("2d");
  if (!context) throw new Error("this browser cannot draw on a canvas");
  return context;
}

export class MapView {
  #canvas = byId("entities", HTMLCanvasElement);
  #context = contextOf(this.#canvas);
  #floors = new Floors(contextOf(byId("floors", HTMLCanvasElement)));
  #colours = Object.fromEntries(
    ["held", "seen", "hidden", "text", "back", "accent"].map((name) => [name, colour(name)]),
  );
  /** Where the reader has gone on each plan. Any other is fitted. @type {Map<Plan, Place>} */
  #places = new Map();
  /** In the canvas's pixels. With none, the next drawing works it out. @type {Camera | undefined} */
  #camera;
  /** @type {Plan | undefined} */
  #plan;
  /** Where each entity was last drawn. @type {{ x: number, y: number, life: Life }[]} */
  #marks = [];
  #ratio = 1;

  /** @param {() => void} redraw @param {(life: Life | undefined) => void} choose */
  constructor(redraw, choose) {
    const canvas = this.#canvas;
    this.redraw = redraw;
    new ResizeObserver(() => this.#resize()).observe(canvas);
    this.#resize();

    let moved = 0;
    canvas.addEventListener("pointerdown", (event) => {
      canvas.setPointerCapture(event.pointerId);
      moved = 0;
    });
    canvas.addEventListener("pointermove", (event) => {
      canvas.classList.toggle("over", this.#nearest(event) !== undefined);
      if (!canvas.hasPointerCapture(event.pointerId)) return;
      moved += Math.hypot(event.movementX, event.movementY);
      if (moved > SLIP) this.pan(-event.movementX, -event.movementY);
    });
    canvas.addEventListener("click", (event) => moved <= SLIP && choose(this.#nearest(event)));
    canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      const [right, down] = [
        event.offsetX - canvas.clientWidth / 2,
        event.offsetY - canvas.clientHeight / 2,
      ];
      this.zoom(2 ** (-clamp(event.deltaY, -100, 100) / 300), right, down);
    });
  }

  #resize() {
    this.#ratio = Math.min(devicePixelRatio, 2);
    const { clientWidth, clientHeight } = this.#canvas;
    const [width, height] = [clientWidth, clientHeight].map(
      (it) => Math.ceil(it * this.#ratio) || 1,
    );
    if (width === this.#canvas.width && height === this.#canvas.height) return;
    for (const canvas of [this.#canvas, this.#floors.context.canvas])
      Object.assign(canvas, { width, height });
    this.#camera = undefined;
    this.redraw();
  }

  /** @param {MouseEvent} event */
  #nearest({ offsetX, offsetY }) {
    let [nearest, least] = [/** @type {Life | undefined} */ (undefined), REACH];
    for (const { x, y, life } of this.#marks) {
      const distance = Math.hypot(x - offsetX, y - offsetY);
      if (distance <= least) [nearest, least] = [life, distance];
    }
    return nearest;
  }

  /** Where the reader has gone. There is none while the plan is fitted. */
  get place() {
    return this.#plan && this.#places.get(this.#plan);
  }

  /** Shows a plan at a place. What that leaves out is fitted. @param {Plan} plan @param {Partial<Place>} place */
  restore(plan, { x, y, scale }) {
    const fitted = this.#fitting(plan);
    const isGiven = (x ?? y ?? scale) !== undefined;
    const place = { x: x ?? fitted.x, y: y ?? fitted.y, scale: scale ?? fitted.scale };
    this.#plan = plan;
    this.#go(isGiven ? place : undefined);
  }

  /** @param {Place | undefined} place */
  #go(place) {
    if (!this.#plan) return;
    if (!place) this.#places.delete(this.#plan);
    else
      this.#places.set(this.#plan, {
        ...place,
        scale: clamp(place.scale, LEAST_SCALE, MOST_SCALE),
      });
    this.#camera = undefined;
    this.redraw();
  }

  fit() {
    this.#go(undefined);
  }

  /** Moves by so many of the page's pixels. @param {number} right @param {number} down */
  pan(right, down) {
    if (!this.#plan) return;
    const { x, y, scale } = this.place ?? this.#fitting(this.#plan);
    this.#go({ x: x + right / scale, y: y - down / scale, scale });
  }

  /** Zooms about a point, which counts from the canvas's middle. @param {number} factor */
  zoom(factor, right = 0, down = 0) {
    this.pan(right, down);
    const { place } = this;
    this.#go(place && { ...place, scale: place.scale * factor });
    this.pan(-right, -down);
  }

  /** @param {Plan} plan @returns {Place} */
  #fitting(plan) {
    const [{ low, high }, { clientWidth, clientHeight }] = [boundsOf(plan), this.#canvas];
    const [across, down] = [clientWidth, clientHeight].map((it) => Math.max(it - 2 * MARGIN, 1));
    const scale = Math.min(across / (high[0] - low[0] + 1), down / (high[1] - low[1] + 1));
    return { x: (low[0] + high[0]) / 2, y: (low[1] + high[1]) / 2, scale };
  }

  /** @param {Plan} plan @returns {Camera} */
  #cameraFor(plan) {
    const place = this.#places.get(plan) ?? this.#fitting(plan);
    const [{ width, height }, scale] = [this.#canvas, place.scale * this.#ratio];
    return { x: place.x - width / scale / 2, y: place.y + height / scale / 2, scale };
  }

  /**
   * @param {Plan} plan
   * @param {Moment} moment
   * @param {Sighting[]} shown
   * @param {Life | undefined} chosen
   * @param {boolean} cutsAway Whether to leave out the floors over the player's head.
   */
  draw(plan, { viewer, pvs, phs, yaw, entities }, shown, chosen, cutsAway) {
    if (plan !== this.#plan || !this.#camera) this.#camera = this.#cameraFor(plan);
    this.#plan = plan;
    const own = entities.find((it) => it.life.number === viewer?.number);
    const ceiling =
      own && cutsAway ? (Math.round(own.origin[2] / HEADROOM) + 1) * HEADROOM : Infinity;
    this.#floors.draw(plan, this.#camera, ceiling, pvs, phs);

    const context = this.#context;
    context.reset();
    context.scale(this.#ratio, this.#ratio);
    context.font = "12px system-ui, sans-serif";
    context.lineJoin = "round";
    this.#marks = [];
    const rank = (/** @type {Sighting} */ { life, standing }) =>
      [
        standing === "hidden",
        standing === "seen",
        standing === "held",
        life.is_player,
        life === own?.life,
        life === chosen,
      ].lastIndexOf(true);
    const names = [];
    for (const entity of shown.toSorted((a, b) => rank(a) - rank(b))) {
      const isChosen = entity.life === chosen;
      const mark = this.#drawEntity(
        entity,
        this.#camera,
        entity === own ? yaw : undefined,
        isChosen,
      );
      if (isChosen || entity.life.is_player) names.push({ ...mark, text: entity.label });
    }
    const { back, text } = this.#colours;
    Object.assign(context, { strokeStyle: back, fillStyle: text, lineWidth: 3 });
    drawLabels(context, names.reverse());
  }

  /**
   * Shape tells standings apart as well as colour does: a disc, a square and a ring.
   * @param {Sighting} entity
   * @param {Camera} camera
   * @param {number | undefined} yaw Where it looks, if it is the chosen player.
   * @param {boolean} isChosen
   */
  #drawEntity({ life, looks: { mins, maxs }, origin, standing }, camera, yaw, isChosen) {
    const [context, colours, scale] = [this.#context, this.#colours, camera.scale / this.#ratio];
    // A door's origin is often the map's, so a mark stands in the middle of the box.
    const x = (origin[0] + (mins[0] + maxs[0]) / 2 - camera.x) * scale;
    const y = (camera.y - origin[1] - (mins[1] + maxs[1]) / 2) * scale;
    const [width, depth] = [0, 1].map((axis) => (maxs[axis] - mins[axis]) * scale);
    const radius = life.is_player ? 7 : 4;
    this.#marks.push({ x, y, life });

    context.lineWidth = 1;
    context.strokeStyle = colours[standing];
    if (Math.max(width, depth) > 8 * radius) {
      context.globalAlpha = isChosen ? 1 : 0.4;
      context.strokeRect(x - width / 2, y - depth / 2, width, depth);
    }
    if (yaw !== undefined) {
      const heading = (-yaw * Math.PI) / 180;
      context.globalAlpha = 0.3;
      context.fillStyle = colours.text;
      context.beginPath();
      context.moveTo(x, y);
      context.arc(x, y, 34, heading - Math.PI / 4, heading + Math.PI / 4);
      context.fill();
    }
    context.globalAlpha = 1;
    context.beginPath();
    if (standing === "seen")
      context.rect(x - radius + 0.5, y - radius + 0.5, 2 * radius - 1, 2 * radius - 1);
    else context.arc(x, y, radius, 0, 2 * Math.PI);
    context.fillStyle = colours[standing === "hidden" ? "back" : standing];
    context.strokeStyle =
      colours[yaw !== undefined ? "text" : standing === "hidden" ? "hidden" : "back"];
    context.lineWidth = yaw === undefined ? 1.5 : 2.5;
    context.fill();
    context.stroke();
    if (isChosen) {
      context.beginPath();
      context.arc(x, y, radius + 5, 0, 2 * Math.PI);
      Object.assign(context, { strokeStyle: colours.accent, lineWidth: 2 }).stroke();
    }
    return { x, y, reach: radius + 8 };
  }
}
