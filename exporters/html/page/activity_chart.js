// How many ranks do what over time, and playing it back.

import { clamp, sumOf } from "./data.js";
import { byId, canvasById, el, fill, inputById, styled, swatch } from "./dom.js";
import { formatCount, formatInstant } from "./format.js";
import { columnAt } from "./sheets.js";
import { GUTTER } from "./timeline_layout.js";

const PLAYBACK_MS = 12000;

/** @param {import("./timeline_view.js").TimelineView} view */
function activityDatasets({ sheet, series, rows }) {
  // The last column is there twice, to give its step an end.
  const columns = Array.from({ length: sheet.columns + 1 }, (_, column) => ({
    x: sheet.start + column * sheet.step,
    ranks: series.ranksAt(rows, Math.min(column, sheet.columns - 1)),
  }));
  return series.list
    .map(({ name, colour }, index) => ({
      label: name,
      backgroundColor: colour,
      data: columns.map(({ x, ranks }) => ({ x, y: ranks[index] })),
    }))
    .filter(({ data }) => data.some(({ y }) => y > 0))
    .map((dataset, index) => ({ ...dataset, fill: index === 0 ? "origin" : "-1" }));
}

/** @param {import("./timeline_view.js").TimelineView} view */
export function addActivityChart(view) {
  /** @type {import("chart.js").ChartDataset<"line">[]} */
  const datasets = [];
  const chart = new Chart(canvasById("activity-chart"), {
    type: "line",
    data: { datasets },
    options: {
      parsing: false,
      events: [],
      layout: { autoPadding: false, padding: { top: 9, bottom: 8 } },
      elements: { point: { radius: 0 }, line: { stepped: true, borderWidth: 0 } },
      plugins: { legend: { display: false } },
      scales: {
        x: { type: "linear", display: false },
        y: {
          stacked: true,
          min: 0,
          title: { display: true, text: "ranks" },
          ticks: { count: 3 },
          afterFit: (scale) => (scale.width = GUTTER),
        },
      },
    },
  });
  view.listeners.content.push(() => (chart.data.datasets = activityDatasets(view)));
  view.listeners.range.push(() => {
    const { x, y } = chart.options.scales ?? {};
    Object.assign(x ?? {}, { min: view.range.from, max: view.range.to });
    Object.assign(y ?? {}, { max: sumOf(view.rows.map((row) => row.ranks)) || 1 });
    chart.update();
  });
}

/** @param {import("./timeline_layout.js").TimelineLayout} layout @param {number} share of the view */
function showMoment(layout, share) {
  const { sheet, series, rows, range, duration } = layout.view;
  const time = range.from + share * duration;
  const column = clamp(Math.floor(columnAt(sheet, time)), 0, sheet.columns - 1);
  const parts = series.ranksAt(rows, column).flatMap((ranks, index) => {
    const { name, colour } = series.list[index];
    const count = Math.round(10 * ranks) / 10;
    const text = `${count < 100 ? count : formatCount(count)} × ${name}`;
    return count > 0 ? [el("span", swatch(colour), text)] : [];
  });
  fill(byId("moment"), el("b", `At ${formatInstant(time, sheet.step)}`), ...parts);
  styled(byId("playhead"), { left: `${layout.xOf(time)}px` }).hidden = false;
}

/** @param {() => import("./timeline_layout.js").TimelineLayout} currentLayout */
export function addPlayback(currentLayout) {
  const [play, scrub] = [byId("play"), inputById("scrub")];
  let frame = 0;
  const pause = () => {
    cancelAnimationFrame(frame);
    frame = 0;
    fill(play, "Play");
  };
  const start = () => {
    const began = performance.now() - (scrub.valueAsNumber % 1) * PLAYBACK_MS;
    const advance = () => {
      scrub.valueAsNumber = Math.min((performance.now() - began) / PLAYBACK_MS, 1);
      showMoment(currentLayout(), scrub.valueAsNumber);
      frame = requestAnimationFrame(scrub.valueAsNumber < 1 ? advance : pause);
    };
    fill(play, "Pause");
    advance();
  };
  play.addEventListener("click", () => (frame ? pause() : start()));
  scrub.addEventListener("input", () => {
    pause();
    showMoment(currentLayout(), scrub.valueAsNumber);
  });
  currentLayout().view.listeners.range.push(() => {
    pause();
    scrub.valueAsNumber = 0;
    byId("playhead").hidden = true;
    fill(byId("moment"));
  });
}
