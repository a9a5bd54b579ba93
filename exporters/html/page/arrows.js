/** @typedef {{x: number, y: number}} Point */

// Only the longest wait within each patch of this many pixels gets an arrow.
const PATCH = { width: 34, height: 40 };

/** From the middle of each wait to its culprit at the time the wait ended.
 * @param {import("./timeline_layout.js").TimelineLayout} layout */
function arrowsInView(layout) {
  const { rows, range } = layout.view;
  const [left, right] = [layout.xOf(range.from), layout.xOf(range.to)];
  const rowOfRank = new Map(rows.map((row, index) => [row.first, index]));
  /** @type {Map<number, {from: Point, to: Point, ticks: number}>} */
  const patches = new Map();
  rows.forEach((row, waiter) => {
    for (const { from, to, wait } of row.spans ?? []) {
      const culprit = wait && rowOfRank.get(wait.culprit);
      const [start, end] = [layout.xOfColumn(from), layout.xOfColumn(to)];
      if (culprit === undefined || end <= left || start >= right) {
        continue;
      }
      const [x, y] = [(Math.max(start, left) + Math.min(end, right)) / 2, layout.middleOf(waiter)];
      const patch = Math.floor(end / PATCH.width) * rows.length + Math.floor(y / PATCH.height);
      if (to - from > (patches.get(patch)?.ticks ?? 0)) {
        const target = { x: Math.min(end, right) - 1, y: layout.middleOf(culprit) };
        patches.set(patch, { from: { x, y }, to: target, ticks: to - from });
      }
    }
  });
  return [...patches.values()];
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {import("./timeline_layout.js").TimelineLayout} layout
 * @returns {number} how many were drawn
 */
export function drawArrows(context, layout) {
  const arrows = arrowsInView(layout);
  const path = new Path2D();
  for (const { from, to } of arrows) {
    const angle = Math.atan2(to.y - from.y, to.x - from.x);
    path.moveTo(from.x + 1.5, from.y);
    path.arc(from.x, from.y, 1.5, 0, 2 * Math.PI);
    path.moveTo(from.x, from.y);
    path.lineTo(to.x, to.y);
    for (const turn of [-0.45, 0.45]) {
      path.moveTo(to.x, to.y);
      path.lineTo(to.x - 8 * Math.cos(angle + turn), to.y - 8 * Math.sin(angle + turn));
    }
  }
  context.lineCap = "round";
  for (const [colour, width] of /** @type {const} */ ([
    ["#ffffffcc", 3.5],
    ["#17212e", 1.3],
  ])) {
    context.strokeStyle = colour;
    context.lineWidth = width;
    context.stroke(path);
  }
  return arrows.length;
}
