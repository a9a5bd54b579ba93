// The figures beside the timeline, which describe just what is in view.

import { briefName, largestOf, report, sumOf } from "./data.js";
import { byId, el, factList, fill, stackedBar, swatch, titled } from "./dom.js";
import { countOf, formatInstant, formatPercent, formatSeconds } from "./format.js";
import { makeGauges, rateAt } from "./gauges.js";
import { RAMPS, rampLegend } from "./palette.js";
import { columnAt, labelOf } from "./sheets.js";
import { largestReading } from "./timeline_image.js";

/** One rank's seconds in each series, and its events.
 * @param {import("./timeline_view.js").TimelineView} view @param {SheetRow} row */
function totalsOf({ sheet, range, series }, row) {
  const [from, to] = [columnAt(sheet, range.from), columnAt(sheet, range.to)];
  const seconds = series.list.map(() => 0);
  const events = report.job.counters.map(() => 0);
  for (let column = Math.max(Math.floor(from), 0); column < to; ++column) {
    const inView = sheet.step * (Math.min(to, column + 1) - Math.max(from, column));
    const shares = series.sharesAt(row, column);
    for (let index = 0; index < shares.length; ++index) {
      seconds[index] += inView * shares[index];
    }
    for (let counter = 0; counter < row.counters.length; ++counter) {
      events[counter] += inView * rateAt(row, counter, column);
    }
  }
  return { row, seconds, events };
}

/** @param {Series} series @param {number} share */
function shareLines({ name, colour }, share) {
  const label = titled(el("span.name", name), name);
  return [
    el("div.share", swatch(colour), label, el("b", formatPercent(share))),
    stackedBar([{ share, colour }]),
  ];
}

/**
 * @param {string} what @param {{row: SheetRow, seconds: number}[]} rows
 * @returns {[string, string][]}
 */
function spreadFacts(what, rows) {
  const sorted = [...rows].sort((left, right) => left.seconds - right.seconds);
  const ranks = sumOf(rows.map(({ row }) => row.ranks));
  const mean = sumOf(rows.map(({ row, seconds }) => seconds * row.ranks)) / ranks;
  const largest = largestOf(rows.map(({ seconds }) => seconds));
  const [least, most] = [sorted[0], sorted[sorted.length - 1]];
  return largest === 0 || rows.length < 2
    ? []
    : [
        [`Balance of ${what}`, formatPercent(mean / largest)],
        [`Most: ${labelOf(most.row)}`, formatSeconds(most.seconds)],
        [`Least: ${labelOf(least.row)}`, formatSeconds(least.seconds)],
      ];
}

/** @param {import("./timeline_view.js").TimelineView} view */
export function addStatistics(view) {
  const gauges = makeGauges();
  /** @type {HTMLElement | undefined} */
  let scale;
  view.listeners.content.push(() => {
    const { gauge } = view;
    scale = gauge && rampLegend(RAMPS.cool, "0", gauge.format(largestReading(view, gauge)));
  });
  view.listeners.range.push(() => {
    const { series, range, sheet } = view;
    const totals = view.rows.map((row) => totalsOf(view, row));
    /** @param {(total: typeof totals[number]) => number} value */
    const overRanks = (value) => sumOf(totals.map((total) => total.row.ranks * value(total)));
    const ranks = overRanks(() => 1);
    const all = overRanks(({ seconds }) => sumOf(seconds));
    const shares = series.list.flatMap((each, index) => {
      const share = overRanks(({ seconds }) => seconds[index]) / all;
      return share >= 0.0005 ? shareLines(each, share) : [];
    });
    const compared = view.function < 0 ? series.functions.length + 1 : 1;
    const work = totals.map(({ row, seconds }) => ({
      row,
      seconds: sumOf(seconds.slice(0, compared)),
    }));
    /** @type {[string, string][]} */
    const readings = (sheet.episode || !all ? [] : gauges).map(({ name, read, format }) => [
      name,
      format(read((counter) => overRanks(({ events }) => events[counter]) / all)),
    ]);
    const times = [range.from, range.to].map((time) => formatInstant(time, view.duration / 50));
    const what = view.function < 0 ? "work" : briefName(view.function);
    fill(
      byId("statistics"),
      el("h3", times.join(" to "), el("small", countOf(ranks, "rank"))),
      ...shares,
      el("dl.facts", ...factList([...spreadFacts(what, work), ...readings])),
      scale && el("p.legend", scale),
    );
  });
}
