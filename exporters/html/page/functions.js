import { briefName, fullName, largestOf, measuredCounters, report } from "./data.js";
import { byId, el, factList, fill, inputById, showEmpty, styled, titled } from "./dom.js";
import { evidenceLink, offerEvidence } from "./evidence.js";
import { UNAVAILABLE, formatCount, formatPercent, formatRatio, formatSeconds } from "./format.js";
import { SortableTable, noteMissingRows, numberColumn } from "./table.js";

/** @returns {TableColumn<{function: FunctionNumber}>} */
function functionColumn() {
  return {
    title: "Function",
    isText: true,
    value: (row) => briefName(row.function),
    show: (row) => titled(el("span.code", briefName(row.function)), fullName(row.function)),
  };
}

/** @param {FunctionRow["seconds"]} seconds @param {number} scale */
function spreadBar({ min, mean, max }, scale) {
  /** @param {number} value */
  const at = (value) => `${(100 * value) / scale}%`;
  return el(
    "span.spread",
    styled(el("i.base"), { width: at(min) }),
    styled(el("i.range"), { left: at(min), width: at(max - min) }),
    styled(el("i.mean"), { left: at(mean) }),
  );
}

/** @param {string} title @param {"min" | "max"} end @returns {TableColumn<FunctionRow>} */
function extremeColumn(title, end) {
  return {
    title,
    value: (row) => row.seconds[end],
    show: ({ seconds }) => {
      const rank = seconds[end === "min" ? "minRank" : "maxRank"];
      return el("span", formatSeconds(seconds[end]), rank >= 0 && el("small", ` rank ${rank}`));
    },
  };
}

function functionColumns() {
  const { functions } = report;
  const scale = largestOf(functions.map((row) => row.seconds.max));
  /** @type {TableColumn<FunctionRow>[]} */
  const measured = [
    numberColumn("On critical path", (row) => row.criticalSeconds, formatSeconds),
    numberColumn("IPC", (row) => row.ipc, formatRatio, "Instructions per cycle"),
    ...measuredCounters().map(({ name, index }) =>
      numberColumn(
        name.replace(/^(PAPI_|perf::)/, ""),
        (/** @type {FunctionRow} */ row) => row.counters[index] ?? null,
        formatCount,
        `${name}, summed over ranks`,
      ),
    ),
  ];
  /** @type {TableColumn<FunctionRow>[]} */
  const columns = [
    functionColumn(),
    numberColumn("Mean", (row) => row.seconds.mean, formatSeconds),
    {
      title: "Spread over ranks",
      hint: "From the minimum to the maximum, with the mean marked. Sorts by maximum less mean.",
      value: ({ seconds }) => seconds.max - seconds.mean,
      show: (row) => spreadBar(row.seconds, scale),
    },
    extremeColumn("Minimum", "min"),
    extremeColumn("Maximum", "max"),
    ...measured.filter(({ value }) => functions.some((row) => value(row) !== null)),
  ];
  return columns;
}

/** @param {FunctionRow} row */
function functionDetail(row) {
  const { seconds, blockedSeconds, lines } = row;
  const hotLines = lines.map((line) =>
    el("div.code", `${formatPercent(line.seconds / seconds.sum)}  ${line.place}`),
  );
  const links = el(
    "div.links",
    evidenceLink("Timeline", "timeline", { function: row.function }),
    evidenceLink("Flame graph", "flame", { function: row.function }),
  );
  const facts = factList([
    ["Name", el("span.code", fullName(row.function))],
    ["Defined in", [row.file, row.module].filter(Boolean).join(", ")],
    ["Mean", `${formatSeconds(seconds.mean)} ± ${formatSeconds(row.errorSeconds)}`],
    ["Blocked", blockedSeconds > 0 && `${formatPercent(blockedSeconds / seconds.sum)} of its time`],
    ["Hot lines", lines.length > 0 ? el("div", ...hotLines) : "Unavailable. Compile with -g."],
    ["See", links],
  ]);
  return el("dl.facts", ...facts);
}

function showCauses() {
  const { causes, unexplainedSeconds } = report;
  /** @type {TableColumn<Cause>[]} */
  const columns = [
    functionColumn(),
    {
      title: "On ranks",
      isText: true,
      value: (row) => row.ranks + (row.hasMoreRanks ? " and more" : ""),
    },
    {
      title: "Waiting caused",
      hint: "Summed over the ranks that waited, with one standard error",
      value: (row) => row.seconds,
      show: (row) =>
        el(
          "span",
          formatSeconds(row.seconds),
          el("small", ` ± ${formatSeconds(row.errorSeconds)}`),
        ),
    },
    numberColumn(
      "Through other ranks",
      (row) => row.propagatedSeconds / row.seconds,
      formatPercent,
    ),
    numberColumn(
      "Slowdown",
      (row) => row.slowdown,
      (ratio) => (ratio === null ? UNAVAILABLE : `${ratio.toFixed(1)}x`),
      "Its time on these ranks over its time on those that waited",
    ),
    {
      title: "Mostly seen as",
      isText: true,
      value: ({ waitKind, waitCall, blocked }) =>
        `${waitKind}${waitCall && ` in ${waitCall}`}${blocked ? ", while it is blocked" : ""}`,
    },
    numberColumn("Run time if balanced", (row) => row.balancedSeconds, formatSeconds, "Predicted"),
  ];
  const holder = el("div");
  new SortableTable(holder, columns, 2).show(causes);
  const rest = `${formatSeconds(unexplainedSeconds)} more was traced to a rank, but to no function.`;
  fill(
    byId("causes"),
    el("h3", "Causes of waiting"),
    holder,
    unexplainedSeconds > 0 && el("p.note", rest),
  );
  byId("causes").hidden = causes.length === 0;
}

export function showFunctions() {
  showCauses();
  const { functions, functionCount } = report;
  const [holder, search] = [byId("function-table"), inputById("function-search")];
  if (functions.length === 0) {
    showEmpty(holder, "No stacks were sampled outside MPI.");
    return;
  }
  const table = new SortableTable(holder, functionColumns(), 1, functionDetail);
  table.show(functions);
  noteMissingRows(holder, functions.length, functionCount);
  search.addEventListener("input", () => {
    const sought = search.value.toLowerCase();
    table.show(functions.filter((row) => fullName(row.function).toLowerCase().includes(sought)));
  });
  offerEvidence("functions", (evidence) => {
    search.value = "";
    table.show(
      functions,
      functions.find((row) => row.function === evidence.function),
    );
  });
}
