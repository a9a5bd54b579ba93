import { briefName, report } from "./data.js";
import { byId, el, fill, stackedBar, titled } from "./dom.js";
import { formatCount, formatPercent, formatSeconds } from "./format.js";
import { COLOURS } from "./palette.js";
import { SortableTable, numberColumn } from "./table.js";

const GOOD_EFFICIENCY = 0.8;

/**
 * @param {string} name @param {string} meaning @param {number | null} value
 * @param {...HTMLElement} factors
 */
function branch(name, meaning, value, ...factors) {
  const share = value ?? 0;
  const colour = share >= GOOD_EFFICIENCY ? COLOURS.useful : COLOURS.waiting;
  const factor = el(
    "div.factor",
    el("p", name, el("small", meaning), el("b.end", formatPercent(value))),
    stackedBar([{ share, colour }]),
  );
  return el(
    "div.branch",
    titled(factor, meaning),
    factors.length > 0 && el("div.twigs", ...factors),
  );
}

function showRegions() {
  /** @type {TableColumn<RegionRow>[]} */
  const columns = [
    { title: "Region", isText: true, value: (row) => row.name },
    numberColumn("Visits", (row) => row.visits, formatCount),
    numberColumn("Mean time", (row) => row.seconds, formatSeconds),
    numberColumn("Parallel efficiency", (row) => row.efficiency.parallel, formatPercent),
    numberColumn("Load balance", (row) => row.efficiency.loadBalance, formatPercent),
    numberColumn("Communication", (row) => row.efficiency.communication, formatPercent),
    {
      title: "Main cause of waiting",
      isText: true,
      value: (row) => (row.cause < 0 ? "" : briefName(row.cause)),
    },
  ];
  new SortableTable(byId("regions"), columns, 2).show(report.regions);
}

export function showEfficiency() {
  const { efficiency, threads, idealNetworkSeconds } = report;
  const ideal =
    idealNetworkSeconds === null
      ? "the network's cost"
      : `${formatSeconds(idealNetworkSeconds)} on an ideal network`;
  const mpi = branch(
    threads ? "MPI" : "Parallel efficiency",
    "time outside MPI",
    efficiency.parallel,
    branch(
      "Load balance",
      "mean over busiest rank",
      efficiency.loadBalance,
      branch("Between nodes", "mean over busiest node", efficiency.betweenNodes),
      branch("Within nodes", "busiest node over rank", efficiency.withinNodes),
    ),
    branch(
      "Communication",
      "busiest rank outside MPI",
      efficiency.communication,
      branch("Serialisation", "ranks taking turns", efficiency.serialisation),
      branch("Transfer", ideal, efficiency.transfer),
    ),
  );
  const tree = !threads
    ? mpi
    : branch(
        "Parallel efficiency",
        "POP's multiplicative model",
        efficiency.hybrid,
        mpi,
        branch(
          "OpenMP",
          `up to ${threads.count} threads, sampled`,
          threads.openmp,
          branch("Serial code", "threads left idle", threads.serial),
          branch("Parallel regions", "barriers and locks", threads.region),
        ),
      );
  fill(byId("efficiency-tree"), tree);
  byId("efficiency-tree").classList.toggle("hybrid", threads !== null);
  if (report.regions.length > 0) {
    showRegions();
  }
}
