import { report } from "./data.js";
import { byId, el, factList, fill, stackedBar, swatch } from "./dom.js";
import { countOf, formatCount, formatPercent, formatSeconds } from "./format.js";
import { COLOURS, timeParts } from "./palette.js";

const LONGEST_LARGE_HEADLINE = 90;

/** @param {string} value @param {string} name */
function keyFigure(value, name) {
  return el("div", el("b", value), el("small", name));
}

function showTimeSplit() {
  const [useful, ...others] = timeParts().map(({ name, colour, part }) => ({
    name,
    colour,
    share: report.time[part] / report.time.core,
  }));
  const amongThreads = useful.share * (1 - (report.threads?.openmp ?? 1));
  const parts = [
    { ...useful, share: useful.share - amongThreads },
    { name: "Lost among threads", colour: COLOURS.threads, share: amongThreads },
    ...others,
  ].filter(({ share }) => share >= 0.0005);
  const keys = parts.map(({ name, share, colour }) =>
    el("span", swatch(colour), `${name} ${formatPercent(share)}`),
  );
  fill(byId("time-split"), stackedBar(parts), el("p.legend", ...keys));
}

export function showVerdict() {
  const { job, verdict } = report;
  const name = job.name || job.command.join(" ");
  document.title = `${name} · Laggard`;
  fill(byId("job-name"), name);
  fill(byId("job-state"), job.state);
  byId("job-state").classList.toggle("bad", ["failed", "killed"].includes(job.state));
  byId("verdict").classList.toggle("alarm", verdict.isAlarm);
  byId("verdict").classList.toggle("long", verdict.headline.length > LONGEST_LARGE_HEADLINE);
  fill(byId("headline"), verdict.headline);
  fill(
    byId("cause"),
    ...verdict.cause.map((sentence) => el("p", sentence)),
    verdict.prediction && el("p.prediction", verdict.prediction),
  );
  fill(
    byId("figures"),
    keyFigure(
      formatPercent(report.efficiency.hybrid ?? report.efficiency.parallel),
      "parallel efficiency",
    ),
    keyFigure(formatSeconds(job.elapsedSeconds), "run time"),
    keyFigure(
      job.ranks.toLocaleString("en"),
      `${job.ranks === 1 ? "rank" : "ranks"} on ${countOf(job.nodes, "node")}`,
    ),
  );
  showTimeSplit();
}

export function showAbout() {
  const { job } = report;
  const status = job.exitStatus === null ? "" : `exit status ${job.exitStatus}`;
  const counters = job.counters.map(
    (name, index) => `${name}: ${formatCount(report.counters[index] ?? null)}`,
  );
  const facts = factList([
    ["Command", job.command.length > 0 && el("span.code", job.command.join(" "))],
    ["Job", [job.name, job.id].filter(Boolean).join(", ")],
    ["Started", job.startSeconds > 0 && new Date(job.startSeconds * 1000).toLocaleString()],
    ["State", [job.state, status, job.ending].filter(Boolean).join(", ")],
    [
      "Paused",
      job.pausedSeconds > 0 && `${formatSeconds(job.pausedSeconds)}, left out of the figures`,
    ],
    ["Ranks reporting", `${job.ranksReporting} of ${job.ranks}`],
    ["MPI library", job.mpiLibrary],
    ["Stack samples", `${formatCount(job.sampleRateHz)} a second`],
    ["Ticks", `${formatCount(Math.round(job.ticksPerSecond))} a second`],
    ["Clock error", job.nodes > 1 && `at most ${formatSeconds(job.clockErrorSeconds)}`],
    ["Counters outside MPI", counters.join(", ")],
    ["Laggard", job.version],
  ]);
  fill(byId("about"), ...facts);
}
