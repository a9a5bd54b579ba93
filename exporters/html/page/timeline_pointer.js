import { briefName, report } from "./data.js";
import { addTooltip, byId, el, styled, swatch } from "./dom.js";
import { countOf, formatInstant, formatPercent, formatSeconds } from "./format.js";
import { gaugeAt } from "./gauges.js";
import { overlaps, parseRanks } from "./rank_ranges.js";
import { WHOLE_SHARE, columnAt, labelOf } from "./sheets.js";
import { GUTTER } from "./timeline_layout.js";

/** @typedef {import("./timeline_layout.js").TimelineLayout} Layout */

const SHORTEST_DRAG = 4;

/** @param {Span} span @param {number} step */
function describeCall({ from, to, call, wait }, step) {
  const duration = `about ${formatSeconds((to - from) * step)}`;
  if (!wait) {
    return [call && `${call}, ${duration}`];
  }
  const { kind, partner, culprit } = wait;
  return [
    `${call || "In MPI"}: ${kind}, ${duration}`,
    partner >= 0 && `Waits for rank ${partner}`,
    culprit >= 0 && culprit !== partner && `The delay starts at rank ${culprit}`,
  ];
}

/** @param {Layout["view"]} view @param {SheetRow} row @param {number} column */
function describeCell({ sheet, series, gauge }, row, column) {
  const span = row.spans?.find(({ from, to }) => from <= column && column < to);
  const parts = [...series.sharesAt(row, column)].flatMap((share, index) => {
    const { name, colour } = series.list[index];
    const text = span ? name : `${formatPercent(share)} ${name}`;
    return share >= 0.005 ? [el("span", swatch(colour), text)] : [];
  });
  const largest = row.functions[0][column] ?? 0;
  const largestShare = (row.functionShares[0][column] ?? 0) / WHOLE_SHARE;
  return [
    gauge && `${gauge.name}: ${gauge.format(gaugeAt(gauge, row, column))}`,
    ...parts.reverse(),
    largestShare > 0 && !series.functions.includes(largest) && `Largest: ${briefName(largest)}`,
    ...(span ? describeCall(span, sheet.step) : []),
  ];
}

/** @param {SheetRow} row */
function describeRow(row) {
  if (row.ranks > 1) {
    return `Mean of ${countOf(row.ranks, "rank")} in ${labelOf(row)}`;
  }
  const host = report.places.hosts.find(({ ranks }) => overlaps(parseRanks(ranks) ?? [], row));
  return `Rank ${row.first}${host ? ` on ${host.name}` : ""}`;
}

/** @param {Layout} layout @param {number} x @param {number} y */
function describePoint(layout, x, y) {
  const episode = layout.episodeAt(x, y);
  if (episode) {
    return [el("b", episode.title), "Click to see it tick by tick."];
  }
  const { view } = layout;
  const row = layout.rowAt(y);
  if (!row || x < GUTTER) {
    return [row && describeRow(row)];
  }
  const time = layout.timeAt(x);
  return [
    el("b", `${describeRow(row)}, at ${formatInstant(time, view.sheet.step)}`),
    ...describeCell(view, row, Math.floor(columnAt(view.sheet, time))),
  ];
}

/** @param {HTMLCanvasElement} canvas @param {() => Layout} currentLayout */
function addDragging(canvas, currentLayout) {
  const { view } = currentLayout();
  const selection = byId("selection");
  /** @type {{x: number, pans: boolean} | null} */
  let drag = null;
  canvas.addEventListener("pointerdown", (event) => {
    drag = { x: event.offsetX, pans: event.shiftKey || event.button === 1 };
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("pointermove", ({ offsetX }) => {
    const layout = currentLayout();
    if (drag?.pans) {
      view.pan((drag.x - offsetX) / layout.plotWidth);
      drag.x = offsetX;
    } else if (drag) {
      const [one, other] = [drag.x, offsetX].map((x) => layout.xOf(layout.timeAt(x)));
      styled(selection, { left: `${Math.min(one, other)}px`, width: `${Math.abs(one - other)}px` });
      selection.hidden = false;
    }
  });
  canvas.addEventListener("pointerup", ({ offsetX, offsetY }) => {
    const layout = currentLayout();
    const episode = layout.episodeAt(offsetX, offsetY);
    if (drag && !drag.pans && Math.abs(offsetX - drag.x) >= SHORTEST_DRAG) {
      const times = [layout.timeAt(drag.x), layout.timeAt(offsetX)];
      view.showRange(Math.min(...times), Math.max(...times));
    } else if (episode) {
      view.change({ sheet: episode });
    }
  });
  canvas.addEventListener("lostpointercapture", () => {
    drag = null;
    selection.hidden = true;
  });
}

/** @param {HTMLCanvasElement} canvas @param {() => Layout} currentLayout */
export function addTimelinePointer(canvas, currentLayout) {
  const { view } = currentLayout();
  addTooltip(canvas, (x, y) => describePoint(currentLayout(), x, y));
  addDragging(canvas, currentLayout);
  canvas.addEventListener("dblclick", () => view.showAll());
  // The plain wheel is left to scroll the page. A pinch arrives as the wheel with Ctrl.
  canvas.addEventListener("wheel", (event) => {
    const layout = currentLayout();
    if (event.ctrlKey || event.metaKey) {
      event.preventDefault();
      view.zoom(1.25 ** -Math.sign(event.deltaY), layout.timeAt(event.offsetX));
    } else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
      event.preventDefault();
      view.pan(event.deltaX / layout.plotWidth);
    }
  });
}
