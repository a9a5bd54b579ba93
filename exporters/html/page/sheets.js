// The whole run and each episode as one kind of thing: rows of ranks over columns of time.

import { report } from "./data.js";

export const LAYER = { computing: 0, runtime: 1, transfer: 2, waiting: 3, unsplit: 4 };
export const WHOLE_SHARE = 1000;

/** @param {EpisodeData["rows"][number]} stored @param {number} columns @returns {SheetRow} */
function episodeRow({ rank, spans: packed }, columns) {
  const layers = Object.values(LAYER).map(() => new Uint16Array(columns));
  const functions = new Int32Array(columns);
  const functionShares = new Uint16Array(columns);
  /** @type {Span[]} */
  const spans = [];
  for (let at = 0, from = 0; at < packed.length; from = spans[spans.length - 1].to) {
    const [to, layer, what] = [from + packed[at++], packed[at++], packed[at++]];
    /** @type {Span} */
    const span = { from, to, layer, call: "" };
    layers[layer].fill(WHOLE_SHARE, from, to);
    if (layer !== LAYER.computing) {
      span.call = report.timeline.calls[what];
    } else if (what >= 0) {
      functions.fill(what, from, to);
      functionShares.fill(WHOLE_SHARE, from, to);
    }
    if (layer === LAYER.waiting) {
      const kind = report.time.waitKinds[packed[at++]].name;
      span.wait = { kind, partner: packed[at++], culprit: packed[at++] };
    }
    spans.push(span);
  }
  return {
    first: rank,
    last: rank,
    ranks: 1,
    layers,
    functions: [functions],
    functionShares: [functionShares],
    counters: [],
    spans,
  };
}

/** @param {SheetRow[]} rows */
function computingShareOf(rows) {
  let [computing, all] = [0, 0];
  for (const { from, to, layer } of rows.flatMap((row) => row.spans ?? [])) {
    computing += layer === LAYER.computing ? to - from : 0;
    all += to - from;
  }
  return computing / all;
}

/** @returns {Sheet[]} the whole run, the episodes from the worst, and the typical one */
export function makeSheets() {
  const episodes = report.timeline.episodes
    .map((episode) => {
      const rows = episode.rows.map((row) => episodeRow(row, episode.columns));
      return { ...episode, episode, rows, order: episode.typical ? 2 : computingShareOf(rows) };
    })
    .sort((left, right) => left.order - right.order);
  const ordinals = ["Worst episode", "2nd worst", "3rd worst"];
  return [
    { ...report.timeline, title: "Whole run" },
    ...episodes.map((sheet, place) => ({
      ...sheet,
      title: sheet.typical ? "Typical" : ordinals[place],
    })),
  ];
}

/** @param {Sheet} sheet */
export function boundsOf({ start, step, columns }) {
  return { from: Math.max(start, 0), to: Math.max(start + step * columns, step) };
}

/** @param {Sheet} sheet @param {number} time @returns {number} with its fraction */
export function columnAt(sheet, time) {
  return (time - sheet.start) / sheet.step;
}

/** @param {SheetRow} row */
export function labelOf({ first, last, ranks }) {
  return ranks === 1 ? `rank ${first}` : `${first}–${last}`;
}
