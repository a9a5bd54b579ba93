// The section on ranks and nodes.

import { barChart } from "./charts.js";
import { report } from "./data.js";
import { byId, choice, fill, keepDrawn, showEmpty } from "./dom.js";
import { formatBytes, formatCount, formatSeconds } from "./format.js";
import { drawMatrix } from "./matrix.js";
import { RAMPS, timeParts } from "./palette.js";

/** @param {"rank" | "node"} unit */
function drawPlaceTimes(unit) {
  const { labels, times, perBlock } = report.places[unit];
  const series = timeParts().map(({ part, name, colour }) => ({
    name,
    colour,
    values: times.map((time) => time[part]),
  }));
  barChart("place-chart", labels, series, formatSeconds);
  const blocks = perBlock > 1 ? `${perBlock} ${unit}s to a bar or cell; ` : "";
  fill(byId("place-note"), (blocks || unit === "node") && `${blocks}bars are means over ranks`);
}

/** @param {"rank" | "node"} unit @param {"bytes" | "messages"} traffic */
function drawMatrices(unit, traffic) {
  const places = report.places[unit];
  drawMatrix(byId("traffic-matrix"), places.labels, places[traffic], {
    rows: `Sending ${unit}`,
    columns: `Receiving ${unit}`,
    ramp: RAMPS.cool,
    format: traffic === "bytes" ? formatBytes : formatCount,
    whenEmpty: "No point-to-point or one-sided traffic was recorded.",
  });
  drawMatrix(byId("blame-matrix"), places.labels, places.blame, {
    rows: `Waiting ${unit}`,
    columns: `Culprit ${unit}`,
    ramp: RAMPS.warm,
    format: formatSeconds,
    whenEmpty: report.job.waitsMeasured
      ? "No waiting was traced to a rank."
      : "Waiting was not measured.",
  });
}

export function showPlaces() {
  if (report.places.rank.labels.length === 0) {
    showEmpty(byId("place-card"), "This result has no figures for single ranks.");
    byId("matrices").hidden = true;
    return;
  }
  /** @type {"rank" | "node"} */
  let unit = "rank";
  /** @type {"bytes" | "messages"} */
  let traffic = "bytes";
  const draw = () => {
    drawPlaceTimes(unit);
    drawMatrices(unit, traffic);
  };
  choice(byId("place-choice"), ["By rank", "By node"], 0, (index) => {
    unit = index === 0 ? "rank" : "node";
    draw();
  });
  choice(byId("traffic-choice"), ["Bytes", "Messages"], 0, (index) => {
    traffic = index === 0 ? "bytes" : "messages";
    draw();
  });
  keepDrawn(draw);
}
