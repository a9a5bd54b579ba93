import { report } from "./data.js";
import { button, byId, el, fill } from "./dom.js";
import { evidenceLink } from "./evidence.js";
import { countOf, formatPercent, formatSeconds } from "./format.js";

const FIRST_FINDINGS = 4;

/** @param {Finding} finding */
function linksOf({ function: number, ranks, severity }) {
  const { rows, episodes } = report.timeline;
  const isListed = report.functions.some((row) => row.function === number);
  const hasCulprits = severity === "cost" && ranks !== "";
  const links = [
    rows.length > 0 && evidenceLink("Timeline", "timeline", { function: number, ranks }),
    hasCulprits &&
      episodes.length > 0 &&
      evidenceLink("Worst episode", "timeline", { ranks, episode: true }),
    isListed && evidenceLink("Flame graph", "flame", { function: number }),
    isListed && evidenceLink("Function and source lines", "functions", { function: number }),
    hasCulprits && evidenceLink("Who waits for whom", "blame"),
    !isListed && evidenceLink("MPI calls", "mpi"),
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
    el("small", "of core time", el("br"), formatSeconds(costSeconds) + error),
  );
}

/** @param {Finding} finding */
function findingCard(finding) {
  const card = el(
    "article.card.finding",
    priceOf(finding),
    el(
      "div",
      el("p", el("b", finding.message), " ", el("span.chip", finding.kind.replaceAll("_", " "))),
      finding.evidence.length > 0 && el("ul", ...finding.evidence.map((line) => el("li", line))),
      el("p", `${finding.advice} ${finding.prediction}`),
      linksOf(finding),
    ),
  );
  card.classList.add(finding.severity);
  return card;
}

/** @param {number} [limit] */
export function showFindings(limit = FIRST_FINDINGS) {
  const { findings, notices } = report;
  const hidden = findings.length - limit;
  fill(
    byId("finding-list"),
    findings.length === 0 && el("p.card", "Nothing stands out."),
    ...findings.slice(0, limit).map(findingCard),
    hidden > 0 &&
      el(
        "p",
        button("button", countOf(hidden, "more finding"), () => showFindings(Infinity)),
      ),
  );
  fill(byId("notices"), ...notices.map((notice) => el("li", notice)));
}
