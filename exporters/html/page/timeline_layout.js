import { clamp } from "./data.js";

/** The room left of the plot, which the timeline and the chart below it share. */
export const GUTTER = 76;
export const AXIS_HEIGHT = 20;

const PLOT_HEIGHT = 400;
const BAND_HEIGHT = 20;

/** Where things are on the timeline's canvas. */
export class TimelineLayout {
  /** @param {import("./timeline_view.js").TimelineView} view @param {number} width */
  constructor(view, width) {
    this.view = view;
    this.plotWidth = width - GUTTER;
    this.hasEpisodeBand = !view.sheet.episode && view.sheets.length > 1;
    this.top = AXIS_HEIGHT + (this.hasEpisodeBand ? BAND_HEIGHT : 0);
    this.rowHeight = clamp(Math.floor(PLOT_HEIGHT / view.rows.length), 3, 72);
    this.rowGap = this.rowHeight >= 24 ? 3 : Number(this.rowHeight >= 6);
    this.height = this.top + this.rowHeight * Math.max(view.rows.length, 1);
  }

  /** @param {number} time */
  xOf(time) {
    return GUTTER + ((time - this.view.range.from) / this.view.duration) * this.plotWidth;
  }

  /** @param {number} column */
  xOfColumn(column) {
    return this.xOf(this.view.sheet.start + column * this.view.sheet.step);
  }

  /** @param {number} x */
  timeAt(x) {
    return this.view.range.from + clamp((x - GUTTER) / this.plotWidth, 0, 1) * this.view.duration;
  }

  /** @param {number} row */
  middleOf(row) {
    return this.top + row * this.rowHeight + (this.rowHeight - this.rowGap) / 2;
  }

  /** @param {number} y @returns {SheetRow | undefined} */
  rowAt(y) {
    return this.view.rows[Math.floor((y - this.top) / this.rowHeight)];
  }

  /** The marks above the whole run that lead to the episodes. */
  episodeMarks() {
    return (this.hasEpisodeBand ? this.view.sheets.slice(1) : []).map((sheet) => {
      const [left, right] = [
        this.xOf(sheet.start),
        this.xOf(sheet.start + sheet.step * sheet.columns),
      ];
      return { sheet, left, width: Math.max(right - left - 1, 5) };
    });
  }

  /** @param {number} x @param {number} y */
  episodeAt(x, y) {
    const marks = y >= AXIS_HEIGHT && y < this.top ? this.episodeMarks() : [];
    return marks.find(({ left, width }) => x >= left && x <= left + width)?.sheet;
  }
}
