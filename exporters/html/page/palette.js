// Work is cool and MPI is warm. Blue against orange survives every common kind of colour
// blindness, and neighbours within each family differ in lightness.

import { clamp, report } from "./data.js";
import { el, styled } from "./dom.js";

export const COLOURS = {
  useful: "#0072b2",
  functions: ["#0072b2", "#6cc0ee", "#2b2f77", "#2ea69a", "#a9a6e8"],
  otherFunctions: "#bfd3e0",
  threads: "#7b3f8c",
  runtime: "#cc79a7",
  transfer: "#f6cf65",
  unsplit: "#9a948c",
  waiting: "#d55e00",
};

export const RAMPS = {
  cool: ["#dcebf6", "#56a5d8", "#0b5f9e", "#10244f"],
  warm: ["#fdebd5", "#f3a556", "#d55e00", "#6e2300"],
  imbalance: ["#cfe2f0", "#a9a6e8", "#9a55b0", "#5e1052"],
};

/** @returns {(Series & {part: keyof TimeSplit})[]} */
export function timeParts() {
  const transfer = report.job.waitsMeasured
    ? { name: "MPI transfer", colour: COLOURS.transfer }
    : { name: "MPI", colour: COLOURS.unsplit };
  return [
    { part: "useful", name: "Useful", colour: COLOURS.useful },
    { part: "runtime", name: "Other runtimes", colour: COLOURS.runtime },
    { part: "transfer", ...transfer },
    { part: "unsplit", name: "MPI, unattributed", colour: COLOURS.unsplit },
    { part: "waiting", name: "MPI waiting", colour: COLOURS.waiting },
  ];
}

/** @param {string} colour as #rrggbb */
export function channelsOf(colour) {
  return [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));
}

/** @param {string[]} ramp @returns {(level: number) => number[]} for levels from 0 to 1 */
export function rampScale(ramp) {
  const stops = ramp.map(channelsOf);
  return (level) => {
    const place = clamp(level || 0, 0, 1) * (stops.length - 1);
    const low = Math.min(Math.floor(place), stops.length - 2);
    return stops[low].map((from, at) => from + (stops[low + 1][at] - from) * (place - low));
  };
}

/** @param {number[]} channels */
export function cssColour(channels) {
  return `rgb(${channels.map(Math.round).join()})`;
}

/** @param {string[]} ramp @param {string} low @param {string} high */
export function rampLegend(ramp, low, high) {
  const background = `linear-gradient(to right, ${ramp.join()})`;
  return el("span", low, styled(el("i.ramp"), { background }), high);
}
