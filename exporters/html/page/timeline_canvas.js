import { drawArrows } from "./arrows.js";
import { fitText, resetCanvas, themeValue } from "./dom.js";
import { formatInstant } from "./format.js";
import { overlaps } from "./rank_ranges.js";
import { labelOf } from "./sheets.js";
import { paintRows } from "./timeline_image.js";
import { AXIS_HEIGHT, GUTTER, TimelineLayout } from "./timeline_layout.js";

const LABEL_HEIGHT = 13;

/** @param {CanvasRenderingContext2D} context @param {TimelineLayout} layout */
function drawTimeAxis(context, layout) {
  const { range, duration } = layout.view;
  const least = (duration * 90) / layout.plotWidth;
  const decade = 10 ** Math.floor(Math.log10(least));
  const step = decade * ([1, 2, 5].find((factor) => decade * factor >= least) ?? 10);
  context.fillStyle = themeValue("muted");
  for (let mark = Math.ceil(range.from / step); mark * step < range.to; ++mark) {
    const x = Math.round(layout.xOf(mark * step));
    context.fillRect(x, 3, 1, AXIS_HEIGHT - 5);
    context.fillText(formatInstant(mark * step, step), x + 5, 10);
  }
}

/** @param {CanvasRenderingContext2D} context @param {TimelineLayout} layout */
function drawEpisodeMarks(context, layout) {
  for (const { sheet, left, width } of layout.episodeMarks()) {
    context.fillStyle = themeValue("muted");
    context.fillRect(left, AXIS_HEIGHT + 1, width, layout.top - AXIS_HEIGHT - 4);
    context.fillStyle = themeValue("card");
    context.fillText(
      fitText(context, sheet.title.split(" ")[0], width - 8),
      left + 5,
      AXIS_HEIGHT + 9.5,
    );
  }
}

/** Marked ranks come first, where there is no room for all.
 * @param {CanvasRenderingContext2D} context @param {TimelineLayout} layout */
function drawRowLabels(context, layout) {
  const { rows, marked } = layout.view;
  /** @type {number[]} */
  const taken = [];
  context.textAlign = "right";
  for (const wantsMarked of [true, false]) {
    context.fillStyle = themeValue(wantsMarked ? "warm" : "muted");
    rows.forEach((row, index) => {
      const y = layout.middleOf(index);
      const hasRoom = taken.every((other) => Math.abs(other - y) >= LABEL_HEIGHT);
      if (hasRoom && overlaps(marked, row) === wantsMarked) {
        taken.push(y);
        context.fillText((wantsMarked ? "▸ " : "") + labelOf(row), GUTTER - 6, y, GUTTER - 6);
      }
    });
  }
  context.textAlign = "left";
}

/**
 * @param {HTMLCanvasElement} canvas @param {import("./timeline_view.js").TimelineView} view
 * @returns {() => TimelineLayout} the layout at the time of asking
 */
export function addTimelineCanvas(canvas, view) {
  const currentLayout = () => new TimelineLayout(view, canvas.parentElement?.clientWidth ?? 0);
  /** @type {HTMLCanvasElement} */
  let picture;
  view.listeners.content.push(() => (picture = paintRows(currentLayout())));
  view.listeners.range.push(() => {
    const layout = currentLayout();
    const { context } = resetCanvas(canvas, layout.height);
    drawRowLabels(context, layout);
    context.rect(GUTTER, 0, layout.plotWidth, layout.height);
    context.clip();
    drawTimeAxis(context, layout);
    drawEpisodeMarks(context, layout);
    const left = layout.xOfColumn(0);
    const width = layout.xOfColumn(picture.width) - left;
    context.imageSmoothingEnabled = width * devicePixelRatio < picture.width;
    context.drawImage(picture, left, layout.top, width, picture.height);
    canvas.dataset.arrows = String(drawArrows(context, layout));
    if (view.rows.length === 0) {
      context.fillStyle = themeValue("muted");
      context.fillText("No rank in view matches the filters.", GUTTER + 8, layout.middleOf(0));
    }
  });
  return currentLayout;
}
