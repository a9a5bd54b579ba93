import { clamp, report } from "./data.js";
import { overlaps, parseRanks } from "./rank_ranges.js";
import { SeriesSet } from "./series.js";
import { boundsOf, makeSheets } from "./sheets.js";

/** @typedef {import("./rank_ranges.js").RankRanges} RankRanges */

const FEWEST_COLUMNS = 6;

/** What the timeline shows now. Its parts draw from this, and its controls change it. */
export class TimelineView {
  constructor() {
    this.sheets = makeSheets();
    this.sheet = this.sheets[0];
    /** Empty for all. @type {RankRanges} */
    this.ranks = [];
    /** An index into the hosts, or -1 for all. */
    this.node = -1;
    this.function = -1;
    /** @type {import("./gauges.js").Gauge | undefined} */
    this.gauge = undefined;
    /** The ranks that a finding named. @type {RankRanges} */
    this.marked = [];
    this.rows = this.sheet.rows;
    this.series = new SeriesSet(this.function);
    this.range = boundsOf(this.sheet);
    /** Those for content are told first, as it is dearer to draw and changes less often. */
    this.listeners = {
      content: /** @type {(() => void)[]} */ ([]),
      range: /** @type {(() => void)[]} */ ([]),
    };
  }

  get duration() {
    return this.range.to - this.range.from;
  }

  /** @param {Partial<TimelineView>} changes */
  change(changes) {
    if (changes.sheet && changes.sheet !== this.sheet) {
      this.range = boundsOf(changes.sheet);
    }
    Object.assign(this, changes);
    this.gauge = this.sheet.episode ? undefined : this.gauge;
    const onNode = parseRanks(report.places.hosts[this.node]?.ranks ?? "") ?? [];
    this.rows = this.sheet.rows.filter((row) =>
      [this.ranks, onNode].every((ranges) => ranges.length === 0 || overlaps(ranges, row)),
    );
    this.series = new SeriesSet(this.function);
    [...this.listeners.content, ...this.listeners.range].forEach((listener) => listener());
  }

  /** @param {number} from @param {number} to */
  showRange(from, to) {
    const bounds = boundsOf(this.sheet);
    const duration = clamp(to - from, FEWEST_COLUMNS * this.sheet.step, bounds.to - bounds.from);
    const start = clamp((from + to - duration) / 2, bounds.from, bounds.to - duration);
    this.range = { from: start, to: start + duration };
    this.listeners.range.forEach((listener) => listener());
  }

  showAll() {
    const { from, to } = boundsOf(this.sheet);
    this.showRange(from, to);
  }

  /** @param {number} factor above 1 to zoom in @param {number} [around] the time that stays put */
  zoom(factor, around = this.range.from + this.duration / 2) {
    const scale = Math.max(1 / factor, (FEWEST_COLUMNS * this.sheet.step) / this.duration);
    const { from, to } = this.range;
    this.showRange(around + (from - around) * scale, around + (to - around) * scale);
  }

  /** @param {number} share of the time in view */
  pan(share) {
    this.showRange(this.range.from + share * this.duration, this.range.to + share * this.duration);
  }
}
