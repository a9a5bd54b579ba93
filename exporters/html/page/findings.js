import { report } from "./data.js";
import { button, byId, el, fill } from "./dom.js";
import { evidenceLink } from "./evidence.js";
import { countOf, formatPercent, formatSeconds } from "./format.js";

const FIRST_FINDINGS = 4;
const FIRST_STACKS = 6;
const TRAFFIC_KINDS = ["communication_pattern", "off_node_traffic"];
const RANK_KINDS = ["slow_node", "cpu_contention"];

/** @param {Finding} finding */
function linksOf({ function: number, kind, ranks, severity }) {
  const { rows, episodes } = report.timeline;
  const isListed = report.functions.some((row) => row.function === number);
  const isAboutThreads = kind.includes("thread");
  const hasCulprits = severity === "cost" && ranks !== "" && !isAboutThreads;
  const isAboutCalls = !isListed && !isAboutThreads && !hasCulprits;
  const links = [
    severity === "error" && report.stacks.length > 0 && evidenceLink("Stacks", "stacks"),
    severity !== "note" &&
      rows.length > 0 &&
      evidenceLink("Timeline", "timeline", { function: number, ranks }),
    hasCulprits &&
      episodes.length > 0 &&
      evidenceLink("Worst episode", "timeline", { ranks, episode: true }),
    (isListed || isAboutThreads) && evidenceLink("Flame graph", "flame", { function: number }),
    isListed && evidenceLink("Function and source lines", "functions", { function: number }),
    RANK_KINDS.includes(kind) && evidenceLink("Ranks and nodes", "ranks"),
    hasCulprits && evidenceLink("Who waits for whom", "blame"),
    TRAFFIC_KINDS.includes(kind)
      ? evidenceLink("Who sends to whom", "traffic")
      : isAboutCalls && evidenceLink("MPI calls", "mpi"),
  ];
  return el("div.links", ...links);
}

/** @param {Finding} finding */
function priceOf({ severity, costSeconds, errorSeconds }) {
  if (!(costSeconds > 0 && report.time.core > 0)) {
    return el("div.price", el("b", { error: "Error", cost: "Cost", note: "Note" }[severity]));
  }
  const error = errorSeconds > 0 ? ` ± ${formatSeconds(errorSeconds)}` : "";
  return el(
    "div.price",
    el("b", formatPercent(costSeconds / report.time.core)),
    el("small", " of core time"),
    el("small.amount", formatSeconds(costSeconds) + error),
  );
}

/** Lesser findings start closed, so that the views stay near the top.
 * @param {Finding} finding @param {number} place */
function findingCard(finding, place) {
  const details = el(
    "details",
    el(
      "summary",
      el("b", finding.message),
      " ",
      el("span.chip", finding.kind.replaceAll("_", " ")),
    ),
    finding.evidence.length > 0 && el("ul", ...finding.evidence.map((line) => el("li", line))),
    el("p", `${finding.advice} ${finding.prediction}`),
  );
  details.toggleAttribute("open", place === 0 || finding.severity === "error");
  const card = el("article.card.finding", priceOf(finding), el("div", details, linksOf(finding)));
  card.classList.add(finding.severity === "note" ? "remark" : finding.severity);
  return card;
}

/** @param {number} hidden @param {string} noun @param {() => void} showAll */
function moreButton(hidden, noun, showAll) {
  return hidden > 0 && el("p", button("button", countOf(hidden, noun), showAll));
}

/** @param {number} [limit] */
export function showFindings(limit = FIRST_FINDINGS) {
  const { findings, notices } = report;
  fill(
    byId("finding-list"),
    findings.length === 0 && el("p.card", "Nothing stands out."),
    ...findings.slice(0, limit).map(findingCard),
    moreButton(findings.length - limit, "more finding", () => showFindings(Infinity)),
  );
  fill(byId("notices"), ...notices.map((notice) => el("li", notice)));
}

/** @param {number} [limit] */
export function showStacks(limit = FIRST_STACKS) {
  const { stacks } = report;
  const cards = stacks
    .slice(0, limit)
    .map(({ ranks, frames }) =>
      el(
        "div.card",
        el("b", ranks),
        el("ol.call-stack.code", ...frames.map((frame) => el("li", frame))),
      ),
    );
  fill(
    byId("stack-list"),
    ...cards,
    moreButton(stacks.length - limit, "more stack", () => showStacks(Infinity)),
  );
  byId("stacks").hidden = stacks.length === 0;
}
