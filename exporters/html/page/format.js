// Figures are rounded as in reducer/findings/phrases.cpp, whose sentences stand beside them.

export const UNAVAILABLE = "n/a";

/** @param {number | null} value @param {string[]} units each a thousand times the last */
function inThousands(value, units) {
  if (value === null) {
    return UNAVAILABLE;
  }
  let unit = 0;
  for (; value >= 999.95 && unit + 1 < units.length; ++unit) {
    value /= 1000;
  }
  return value.toFixed(unit === 0 && Number.isInteger(value) ? 0 : 1) + units[unit];
}

/** @type {[below: number, size: number, digits: number, unit: string][]} */
const TIME_UNITS = [
  [Number.MIN_VALUE, 1, 0, "s"],
  [1e-5, 1e-6, 1, "µs"],
  [0.9995e-3, 1e-6, 0, "µs"],
  [1e-2, 1e-3, 1, "ms"],
  [0.9995, 1e-3, 0, "ms"],
  [99.95, 1, 1, "s"],
  [600, 1, 0, "s"],
  [7200, 60, 1, "min"],
  [Infinity, 3600, 1, "h"],
];

/** @param {number | null} seconds */
export function formatSeconds(seconds) {
  const unit = TIME_UNITS.find(([below]) => seconds !== null && seconds < below);
  return unit ? `${(Number(seconds) / unit[1]).toFixed(unit[2])} ${unit[3]}` : UNAVAILABLE;
}

/** @param {number | null} bytes */
export function formatBytes(bytes) {
  return inThousands(bytes, [" B", " kB", " MB", " GB", " TB", " PB"]);
}

/** @param {number | null} count */
export function formatCount(count) {
  return inThousands(count, ["", "k", "M", "G", "T"]);
}

/** @param {number | null} share */
export function formatPercent(share) {
  if (share === null) {
    return UNAVAILABLE;
  }
  return `${(100 * share).toFixed(share > 0 && share < 0.0995 ? 1 : 0)}%`;
}

/** @param {number | null} ratio */
export function formatRatio(ratio) {
  return ratio === null ? UNAVAILABLE : ratio.toFixed(2);
}

/** A time since the start, with the digits that tell it from one `resolution` away.
 * @param {number} seconds @param {number} resolution */
export function formatInstant(seconds, resolution) {
  const digits = Math.min(Math.max(Math.ceil(-Math.log10(resolution) - 1e-9), 0), 6);
  return `${Math.max(seconds, 0).toFixed(digits)} s`;
}

/** @param {number} count @param {string} noun */
export function countOf(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}
