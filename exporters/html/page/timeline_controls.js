import { briefName, report } from "./data.js";
import { byId, choice, fill, inputById } from "./dom.js";
import { formatInstant } from "./format.js";
import { makeGauges } from "./gauges.js";
import { parseRanks } from "./rank_ranges.js";

/** @typedef {import("./timeline_view.js").TimelineView} View */

/**
 * @param {string} id @param {string} none what -1 stands for
 * @param {{value: number, text: string}[]} options @param {(value: number) => void} choose
 */
function addSelect(id, none, options, choose) {
  const select = inputById(id);
  const all = [{ value: -1, text: none }, ...options];
  fill(select, ...all.map(({ value, text }) => new Option(text, String(value))));
  select.addEventListener("change", () => choose(Number(select.value)));
  return select;
}

/** @param {View} view */
function addFilters(view) {
  const rankFilter = inputById("rank-filter");
  rankFilter.addEventListener("input", () => {
    const ranks = parseRanks(rankFilter.value);
    rankFilter.setCustomValidity(ranks ? "" : "Write ranks as in 0-3,8");
    if (ranks) {
      view.change({ ranks });
    }
  });
  const hosts = report.places.hosts.map(({ name }, value) => ({ value, text: name }));
  const nodeFilter = addSelect("node-filter", "All", hosts, (node) => view.change({ node }));
  const functions = report.functions.map((row) => ({
    value: row.function,
    text: briefName(row.function),
  }));
  const functionFilter = addSelect("function-filter", "All", functions, (number) =>
    view.change({ function: number }),
  );
  const gauges = makeGauges();
  const gaugeOptions = gauges.map(({ name }, value) => ({ value, text: name }));
  const colourChoice = addSelect("colour-choice", "Activity", gaugeOptions, (index) =>
    view.change({ gauge: gauges[index] }),
  );
  view.listeners.content.push(() => {
    rankFilter.value = view.ranks.length > 0 ? rankFilter.value : "";
    nodeFilter.value = String(view.node);
    functionFilter.value = String(view.function);
    colourChoice.value = String(gauges.findIndex((gauge) => gauge === view.gauge));
    colourChoice.disabled = gauges.length === 0 || view.sheet.episode !== undefined;
  });
}

/** @param {View} view */
function addZoomButtons(view) {
  const moves = [
    { id: "zoom-in", keys: ["+", "="], move: () => view.zoom(2) },
    { id: "zoom-out", keys: ["-"], move: () => view.zoom(0.5) },
    { id: "zoom-reset", keys: ["0"], move: () => view.showAll() },
    { id: "pan-left", keys: ["ArrowLeft"], move: () => view.pan(-0.25) },
    { id: "pan-right", keys: ["ArrowRight"], move: () => view.pan(0.25) },
  ];
  moves.forEach(({ id, move }) => byId(id).addEventListener("click", move));
  byId("timeline-canvas").addEventListener("keydown", ({ key }) =>
    moves.find(({ keys }) => keys.includes(key))?.move(),
  );
}

/** @param {View} view */
export function addTimelineControls(view) {
  const { sheets } = view;
  const titles = sheets.map(({ title, episode }) =>
    episode ? `${title}, at ${formatInstant(episode.start, 0.1)}` : title,
  );
  view.listeners.content.push(() =>
    choice(byId("sheet-choice"), titles, sheets.indexOf(view.sheet), (index) =>
      view.change({ sheet: sheets[index] }),
    ),
  );
  addFilters(view);
  addZoomButtons(view);
}
