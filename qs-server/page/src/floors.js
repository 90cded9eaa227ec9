// Draws a map's floors. Each pixel's cluster is worked out once for a camera, so that a new PVS
// costs one pass over the pixels, however large the map is.

import { clamp, colour } from "./dom.js";

/** @import { Plan } from "./types.d.ts" */

/**
 * @typedef {object} Camera
 * @property {number} x The place at the canvas's top left.
 * @property {number} y
 * @property {number} scale Pixels for each unit.
 */

/** A drop of more than this many units gets a line. A player walks up 18. */
const LEDGE = 20;
const [OUTSIDE, HEARD, SEEN] = [0, 1, 2];

/** The lowest and highest x, y and z of a plan. @param {Plan} plan */
export function boundsOf({ floors }) {
  if (floors.length === 0) return { low: [-512, -512, 0], high: [512, 512, 0] };
  const [low, high] = [
    [Infinity, Infinity, Infinity],
    [-Infinity, -Infinity, -Infinity],
  ];
  for (const floor of floors) {
    for (let at = 1; at < floor.length; at++) {
      const axis = (at - 1) % 3;
      low[axis] = Math.min(low[axis], floor[at]);
      high[axis] = Math.max(high[axis], floor[at]);
    }
  }
  return { low, high };
}

/** Each tint in 256 brightnesses, as the pixels of an `ImageData`. */
function palette() {
  const pixels = new Uint8ClampedArray(3 * 256 * 4);
  ["floor", "phs", "pvs"].forEach((name, tint) => {
    const rgb = parseInt(colour(name).trim().slice(1), 16);
    for (let light = 0; light < 256; light++) {
      const channels = [16, 8, 0].map((shift) => (((rgb >> shift) & 255) * light) / 160);
      pixels.set([...channels, 255], (tint * 256 + light) * 4);
    }
  });
  return new Uint32Array(pixels.buffer);
}

export class Floors {
  #palette = palette();
  #image = new ImageData(1, 1);
  /** By pixel. -1 is no floor. */
  #clusters = new Int32Array(0);
  #heights = new Float32Array(0);
  #lights = new Uint8Array(0);
  /** What the pixels were last worked out for, and then coloured for. @type {unknown[]} */
  #drawn = [];

  /** @param {CanvasRenderingContext2D} context */
  constructor(context) {
    this.context = context;
  }

  /**
   * @param {Plan} plan
   * @param {Camera} camera
   * @param {number} ceiling Floors above this height are left out.
   * @param {number[] | undefined} pvs
   * @param {number[] | undefined} phs
   */
  draw(plan, camera, ceiling, pvs, phs) {
    const { width, height } = this.context.canvas;
    const wanted = [plan, camera, ceiling, width, height, pvs, phs];
    const changed = wanted.findIndex((it, index) => it !== this.#drawn[index]);
    this.#drawn = wanted;
    if (changed < 0) return;
    if (changed < 5) this.#survey(plan, camera, ceiling, width, height);

    const tints = new Uint8Array(plan.clusters).fill(OUTSIDE);
    for (const [runs = [], tint] of /** @type {const} */ ([
      [phs, HEARD],
      [pvs, SEEN],
    ])) {
      for (let run = 0, at = 0; run < runs.length; at += runs[run] + runs[run + 1], run += 2) {
        tints.fill(tint, at + runs[run], at + runs[run] + runs[run + 1]);
      }
    }
    const [clusters, lights, colours] = [this.#clusters, this.#lights, this.#palette];
    const pixels = new Uint32Array(this.#image.data.buffer);
    for (let at = 0; at < pixels.length; at++) {
      pixels[at] = clusters[at] < 0 ? 0 : colours[tints[clusters[at]] * 256 + lights[at]];
    }
    this.context.putImageData(this.#image, 0, 0);
  }

  /**
   * @param {Plan} plan
   * @param {Camera} camera
   * @param {number} ceiling
   * @param {number} width
   * @param {number} height
   */
  #survey(plan, camera, ceiling, width, height) {
    if (this.#image.width !== width || this.#image.height !== height) {
      this.#image = new ImageData(width, height);
      this.#clusters = new Int32Array(width * height);
      this.#heights = new Float32Array(width * height);
      this.#lights = new Uint8Array(width * height);
    }
    const [clusters, heights, lights] = [this.#clusters, this.#heights, this.#lights];
    clusters.fill(-1);
    heights.fill(-Infinity);
    for (const floor of plan.floors) this.#fill(floor, camera, ceiling);

    // Higher floors are lighter, and the upper side of a ledge or a wall's foot is lighter still.
    const { low, high } = boundsOf(plan);
    const [bottom, span] = [low[2], Math.max(high[2] - low[2], 1)];
    const drop = LEDGE + 2 / camera.scale;
    for (let at = 0; at < clusters.length; at++) {
      if (clusters[at] < 0) continue;
      const edge = heights[at] - drop;
      const isInner = at >= width && at < clusters.length - width;
      const isEdge =
        isInner &&
        (heights[at - 1] < edge ||
          heights[at + 1] < edge ||
          heights[at - width] < edge ||
          heights[at + width] < edge);
      lights[at] = isEdge ? 255 : 130 + (70 * (heights[at] - bottom)) / span;
    }
  }

  /**
   * Fills a convex polygon wherever it is the highest so far.
   * @param {number[]} floor
   * @param {Camera} camera
   * @param {number} ceiling
   */
  #fill(floor, { x: left, y: top, scale }, ceiling) {
    const [clusters, heights, { width, height }] = [this.#clusters, this.#heights, this.#image];
    let [north, south] = [-Infinity, Infinity];
    for (let at = 2; at < floor.length; at += 3) {
      north = Math.max(north, floor[at]);
      south = Math.min(south, floor[at]);
    }
    const lastRow = Math.min((top - south) * scale, height);
    for (let row = Math.max(Math.floor((top - north) * scale), 0); row < lastRow; row++) {
      const y = top - (row + 0.5) / scale;
      let [west, east, westZ, eastZ] = [Infinity, -Infinity, 0, 0];
      for (let to = 1, from = floor.length - 3; to < floor.length; from = to, to += 3) {
        if (floor[from + 1] <= y === floor[to + 1] <= y) continue;
        const part = (y - floor[from + 1]) / (floor[to + 1] - floor[from + 1]);
        const x = (floor[from] + (floor[to] - floor[from]) * part - left) * scale;
        const z = floor[from + 2] + (floor[to + 2] - floor[from + 2]) * part;
        if (x < west) [west, westZ] = [x, z];
        if (x > east) [east, eastZ] = [x, z];
      }
      // Corners are rounded to whole units, which would leave cracks without this margin.
      const end = Math.min(Math.round(east + scale), width);
      for (let column = Math.max(Math.round(west - scale), 0); column < end; column++) {
        const z =
          westZ + (eastZ - westZ) * clamp((column + 0.5 - west) / (east - west + 1e-6), 0, 1);
        const at = row * width + column;
        if (z > heights[at] && z <= ceiling) {
          heights[at] = z;
          clusters[at] = floor[0];
        }
      }
    }
  }
}
