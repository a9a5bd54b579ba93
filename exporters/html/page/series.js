// The parts that the timeline, its chart and its statistics all divide time into.

import { briefName, report } from "./data.js";
import { COLOURS } from "./palette.js";
import { LAYER, WHOLE_SHARE } from "./sheets.js";

export class SeriesSet {
  /** @param {FunctionNumber} only the one function to show, or -1 for the largest ones */
  constructor(only) {
    const largest = report.functions.slice(0, COLOURS.functions.length).map((row) => row.function);
    const layers = [
      { layer: LAYER.computing, name: "Other functions", colour: COLOURS.otherFunctions },
      { layer: LAYER.runtime, name: "In other runtimes", colour: COLOURS.runtime },
      { layer: LAYER.transfer, name: "MPI transfer", colour: COLOURS.transfer },
      { layer: LAYER.unsplit, name: "MPI, unattributed", colour: COLOURS.unsplit },
      { layer: LAYER.waiting, name: "MPI waiting", colour: COLOURS.waiting },
    ];
    this.functions = only < 0 ? largest : [only];
    this.layers = layers.map(({ layer }) => layer);
    /** In the order in which they are stacked. @type {Series[]} */
    this.list = [
      ...this.functions.map((number) => ({
        name: briefName(number),
        colour: COLOURS.functions[largest.indexOf(number)] ?? COLOURS.useful,
      })),
      ...(only < 0 ? layers : layers.map(({ name, colour }) => ({ name, colour: `${colour}55` }))),
    ];
    this.shares = new Float32Array(this.list.length);
  }

  /**
   * Each series' share of one cell. The next call reuses the array.
   * @param {SheetRow} row @param {number} column
   */
  sharesAt(row, column) {
    const { functions, layers, shares } = this;
    const others = functions.length;
    shares.fill(0);
    for (let index = 0; index < layers.length; ++index) {
      shares[others + index] = (row.layers[layers[index]][column] ?? 0) / WHOLE_SHARE;
    }
    for (let place = 0; place < row.functions.length; ++place) {
      const share = (row.functionShares[place][column] ?? 0) / WHOLE_SHARE;
      const index = share > 0 ? functions.indexOf(row.functions[place][column] ?? 0) : -1;
      if (index >= 0) {
        shares[index] = Math.min(share, shares[others]);
        shares[others] -= shares[index];
      }
    }
    return shares;
  }

  /** The mean number of ranks in each series. @param {SheetRow[]} rows @param {number} column */
  ranksAt(rows, column) {
    const ranks = this.list.map(() => 0);
    for (const row of rows) {
      this.sharesAt(row, column).forEach((share, index) => (ranks[index] += share * row.ranks));
    }
    return ranks;
  }
}
