import { addActivityChart, addPlayback } from "./activity_chart.js";
import { report } from "./data.js";
import { byId, canvasById, fill, keepDrawn, showEmpty } from "./dom.js";
import { offerEvidence } from "./evidence.js";
import { countOf, formatSeconds } from "./format.js";
import { parseRanks } from "./rank_ranges.js";
import { addStatistics } from "./statistics.js";
import { addTimelineCanvas } from "./timeline_canvas.js";
import { addTimelineControls } from "./timeline_controls.js";
import { addTimelinePointer } from "./timeline_pointer.js";
import { TimelineView } from "./timeline_view.js";

/** @param {Sheet} sheet */
function sheetNote({ episode, rows, step }) {
  if (episode) {
    const isPartial = episode.ranks > rows.length;
    return (
      `One tick every ${formatSeconds(step)}. Arrows lead from the longest waits to the rank ` +
      "that started the delay. Functions are those of the nearest stack sample." +
      (isPartial ? ` Of ${countOf(episode.ranks, "rank")}, these waited least and most.` : "")
    );
  }
  const isGrouped = rows.some((row) => row.ranks > 1);
  return (
    `Estimated from samples and ticks, in bins of ${formatSeconds(step)}.` +
    (isGrouped ? " The busiest and idlest ranks have rows; the rest are shown as groups." : "")
  );
}

export function showTimeline() {
  if (report.timeline.columns === 0) {
    showEmpty(byId("timeline-card"), "This result has no timeline.");
    return;
  }
  const view = new TimelineView();
  const canvas = canvasById("timeline-canvas");
  const currentLayout = addTimelineCanvas(canvas, view);
  addTimelinePointer(canvas, currentLayout);
  addTimelineControls(view);
  addStatistics(view);
  addActivityChart(view);
  addPlayback(currentLayout);
  view.listeners.content.push(() => fill(byId("timeline-note"), sheetNote(view.sheet)));
  offerEvidence("timeline", (evidence) => {
    const isListed = report.functions.some((row) => row.function === evidence.function);
    view.change({
      sheet: (evidence.episode && view.sheets[1]) || view.sheets[0],
      ranks: [],
      node: -1,
      gauge: undefined,
      function: isListed ? evidence.function : -1,
      marked: parseRanks(evidence.ranks ?? "") ?? [],
    });
  });
  view.marked = parseRanks(report.causes[0]?.ranks ?? "") ?? [];
  keepDrawn(() => view.change({}));
}
