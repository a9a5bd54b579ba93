/** @typedef {{first: number, last: number}[]} RankRanges */

/** @param {string} text such as "0-3,8" @returns {RankRanges | null} null if malformed */
export function parseRanks(text) {
  const ranges = [];
  for (const part of text.split(",").filter((each) => each.trim() !== "")) {
    const match = /^\s*(\d+)\s*(?:-\s*(\d+)\s*)?$/.exec(part);
    if (!match || Number(match[1]) > Number(match[2] ?? match[1])) {
      return null;
    }
    ranges.push({ first: Number(match[1]), last: Number(match[2] ?? match[1]) });
  }
  return ranges;
}

/** @param {RankRanges} ranges @param {{first: number, last: number}} row */
export function overlaps(ranges, row) {
  return ranges.some(({ first, last }) => first <= row.last && row.first <= last);
}
