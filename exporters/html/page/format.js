export const UNAVAILABLE = "n/a";

/** @param {number} value */
function threeDigits(value) {
  return value >= 99.95 || value === 0 ? value.toFixed(0) : value.toFixed(value >= 9.995 ? 1 : 2);
}

/** @param {number | null} value @param {[size: number, unit: string][]} units largest first */
function inUnits(value, units) {
  if (value === null) {
    return UNAVAILABLE;
  }
  const [size, unit] = units.find(([each]) => value >= each) ?? units[units.length - 1];
  const isWhole = size === 1 && Number.isInteger(value) && unit !== " s";
  return (isWhole ? value : threeDigits(value / size)) + unit;
}

/** @param {number | null} seconds */
export function formatSeconds(seconds) {
  return seconds === 0
    ? "0 s"
    : inUnits(seconds, [
        [3600, " h"],
        [60, " min"],
        [1, " s"],
        [1e-3, " ms"],
        [1e-6, " µs"],
      ]);
}

/** @param {number | null} bytes */
export function formatBytes(bytes) {
  return inUnits(bytes, [
    [1e12, " TB"],
    [1e9, " GB"],
    [1e6, " MB"],
    [1e3, " kB"],
    [1, " B"],
  ]);
}

/** @param {number | null} count */
export function formatCount(count) {
  return inUnits(count, [
    [1e12, "T"],
    [1e9, "G"],
    [1e6, "M"],
    [1e3, "k"],
    [1, ""],
  ]);
}

/** @param {number | null} share */
export function formatPercent(share) {
  if (share === null) {
    return UNAVAILABLE;
  }
  return `${(100 * share).toFixed(share > 0 && share < 0.0995 ? 1 : 0)}%`;
}

/** @param {number | null} ratio @param {string} [unit] */
export function formatRatio(ratio, unit = "") {
  return ratio === null ? UNAVAILABLE : threeDigits(ratio) + unit;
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
