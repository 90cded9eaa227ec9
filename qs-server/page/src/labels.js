// Finds each name on the map a place where it covers no other.

/** @typedef {{ x: number, y: number, width: number, height: number }} Box */

/** In the page's pixels. */
const [LINE, WIDEST] = [15, 240];
/** The lines, counted from its mark's, on which a name may go. */
const LINES = [0, 1, -1, 2, -2, 3, -3];

/** @param {Box} a @param {Box} b */
function overlap(a, b) {
  return a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
}

/**
 * Writes names beside their marks, the first first. One for which there is no room is left out.
 * @param {CanvasRenderingContext2D} context
 * @param {{ x: number, y: number, reach: number, text: string }[]} names `reach` clears the mark.
 */
export function drawLabels(context, names) {
  const { clientWidth, clientHeight } = context.canvas;
  const isInSight = (/** @type {Box} */ { x, y, width, height }) =>
    x >= 0 && y >= 0 && x + width <= clientWidth && y + height <= clientHeight;
  /** @type {Box[]} */
  const taken = names.map(({ x, y }) => ({ x: x - 7, y: y - 7, width: 14, height: 14 }));
  context.textBaseline = "middle";
  for (const { x, y, reach, text } of names) {
    const width = Math.min(context.measureText(text).width, WIDEST);
    const places = LINES.flatMap((line) =>
      [x + reach, x - reach - width].map((left) => {
        return { x: left, y: y + (line - 0.5) * LINE, width, height: LINE };
      }),
    );
    const box = places.find((it) => isInSight(it) && !taken.some((other) => overlap(it, other)));
    if (!box) continue;
    taken.push(box);
    context.strokeText(text, box.x, box.y + LINE / 2, WIDEST);
    context.fillText(text, box.x, box.y + LINE / 2, WIDEST);
  }
}
