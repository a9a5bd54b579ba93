// Counters as figures that the timeline can be coloured by.

import { measuredCounters, report } from "./data.js";
import { formatCount, formatRatio } from "./format.js";

/**
 * @typedef {object} Gauge
 * @property {string} name
 * @property {(rateOf: (counter: number) => number) => number | null} read from events a second
 * @property {(value: number | null) => string} format
 */

/** @returns {Gauge[]} */
export function makeGauges() {
  const counters = measuredCounters();
  /** @type {Gauge[]} */
  const gauges = counters.map(({ name, index }) => ({
    name,
    read: (rateOf) => rateOf(index),
    format: (value) => `${formatCount(value)}/s`,
  }));
  const { instructionCounter: instructions, cycleCounter: cycles } = report.job;
  if (
    instructions !== null &&
    cycles !== null &&
    report.counters[cycles] &&
    report.counters[instructions]
  ) {
    gauges.unshift({
      name: "IPC",
      read: (rateOf) => (rateOf(cycles) > 0 ? rateOf(instructions) / rateOf(cycles) : null),
      format: (value) => formatRatio(value),
    });
  }
  return gauges;
}

/** @param {SheetRow} row @param {number} counter @param {number} column */
export function rateAt(row, counter, column) {
  const series = row.counters[counter];
  return series ? (series.rates[column] ?? 0) * series.unit : 0;
}

/** @param {Gauge} gauge @param {SheetRow} row @param {number} column */
export function gaugeAt(gauge, row, column) {
  return gauge.read((counter) => rateAt(row, counter, column));
}
