import { barChart } from "./charts.js";
import { largestOf, report, sumOf } from "./data.js";
import { byId, el, fill, showEmpty, stackedBar, titled } from "./dom.js";
import { formatBytes, formatCount, formatSeconds } from "./format.js";
import { COLOURS, timeParts } from "./palette.js";
import { SortableTable, noteMissingRows, numberColumn } from "./table.js";

const CHARTED_CALLS = 8;

/** @param {SiteRow[]} sites */
function mpiParts(sites) {
  const [seconds, waiting, unsplit] = /** @type {const} */ (["seconds", "waiting", "unsplit"]).map(
    (field) => sumOf(sites.map((site) => site[field])),
  );
  const transfer = Math.max(seconds - waiting - unsplit, 0);
  const times = { useful: 0, runtime: 0, transfer, unsplit, waiting };
  return timeParts()
    .map((part) => ({ ...part, seconds: times[part.part] }))
    .reverse();
}

function showCalls() {
  const calls = report.calls
    .filter((call) => report.sites.some((site) => site.call === call))
    .slice(0, CHARTED_CALLS);
  const parts = calls.map((call) => mpiParts(report.sites.filter((site) => site.call === call)));
  const series = mpiParts([]).map((part, index) => ({
    ...part,
    values: parts.map((ofCall) => ofCall[index].seconds),
  }));
  barChart("call-chart", calls, series, formatSeconds, "y");
  const kinds = report.time.waitKinds
    .filter(({ seconds }) => seconds > 0)
    .sort((left, right) => right.seconds - left.seconds)
    .map(({ name, seconds }) => `${name} ${formatSeconds(seconds)}`);
  fill(byId("wait-kinds"), kinds.length > 0 && `Waiting by kind: ${kinds.join(", ")}.`);
}

/** @param {number} bucket which holds sizes from 2^(bucket - 1) bytes */
function sizeLabel(bucket) {
  const power = bucket - 1;
  const unit = ["B", "KiB", "MiB", "GiB"][Math.floor(power / 10)];
  return bucket === 0 ? "empty" : `≥ ${2 ** (power % 10)} ${unit}`;
}

function showSizes() {
  const counts = new Map(report.messageSizes.map(({ bucket, count }) => [bucket, count]));
  if (counts.size === 0) {
    showEmpty(byId("size-chart").parentElement ?? el("p"), "No messages were sent.");
    return;
  }
  const first = Math.min(...counts.keys());
  const length = Math.max(...counts.keys()) - first + 1;
  const buckets = Array.from({ length }, (_, index) => first + index);
  const values = buckets.map((bucket) => counts.get(bucket) ?? 0);
  const series = [{ name: "Messages", colour: COLOURS.useful, values }];
  barChart("size-chart", buckets.map(sizeLabel), series, formatCount);
}

function showSites() {
  const { sites, siteCount } = report;
  const scale = largestOf(sites.map((site) => site.seconds));
  /** @type {TableColumn<SiteRow>[]} */
  const columns = [
    { title: "Call", isText: true, value: (site) => site.call },
    {
      title: "Called from",
      isText: true,
      value: (site) => site.caller,
      show: ({ caller, place }) => {
        const source = el("small", ` ${place.slice(place.lastIndexOf("/") + 1)}`);
        return titled(el("span", el("span.code", caller), source), place);
      },
    },
    numberColumn("Calls", (site) => site.count, formatCount),
    numberColumn("Bytes", (site) => site.bytes, formatBytes),
    {
      title: "Time",
      hint: "≈ marks a time that was estimated from some of the calls",
      value: (site) => site.seconds,
      show: (site) => (site.estimated ? "≈ " : "") + formatSeconds(site.seconds),
    },
    numberColumn(
      "Waiting",
      (site) => (report.job.waitsMeasured ? site.waiting : null),
      formatSeconds,
    ),
    {
      title: "Waiting and transfer",
      isText: true,
      value: (site) => site.waiting / site.seconds || 0,
      show: (site) =>
        stackedBar(
          mpiParts([site]).map(({ colour, seconds }) => ({ colour, share: seconds / scale })),
        ),
    },
  ];
  const holder = byId("site-table");
  new SortableTable(holder, columns, 4).show(sites);
  noteMissingRows(holder, sites.length, siteCount);
}

export function showMpi() {
  showCalls();
  showSizes();
  showSites();
}
