/** @type {PageData} */
export const report = JSON.parse(document.getElementById("data")?.textContent ?? "");

/** @param {FunctionNumber} number */
export function briefName(number) {
  return report.names.brief[number] ?? "(unknown)";
}

/** @param {FunctionNumber} number */
export function fullName(number) {
  return report.names.full[number] ?? "(unknown)";
}

/** @returns {{name: string, index: number}[]} the counters that ran on some rank */
export function measuredCounters() {
  return report.job.counters
    .map((name, index) => ({ name, index }))
    .filter(({ index }) => typeof report.counters[index] === "number");
}

/** @param {number[]} numbers */
export function sumOf(numbers) {
  return numbers.reduce((sum, number) => sum + number, 0);
}

/** @param {number[]} numbers of which none is below 0 */
export function largestOf(numbers) {
  return numbers.reduce((largest, number) => Math.max(largest, number), 0);
}

/** @type {(value: number, low: number, high: number) => number} */
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
