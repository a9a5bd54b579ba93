// Paints the rows once, a pixel for each column, so that zooming only has to stretch a picture.

import { largestOf } from "./data.js";
import { gaugeAt } from "./gauges.js";
import { RAMPS, channelsOf, rampScale } from "./palette.js";

/** @typedef {import("./timeline_view.js").TimelineView} TimelineView */
/** @typedef {(row: SheetRow, column: number, pixels: Float32Array) => void} CellPainter */

/**
 * Adds a band to a cell's pixels, which hold red, green and blue times opacity, and opacity. Where
 * a row is too thin to show its bands apart, they blend.
 * @param {Float32Array} pixels @param {number} from @param {number} to
 * @param {number[]} colour @param {number} opacity
 */
function addBand(pixels, from, to, colour, opacity) {
  for (let pixel = Math.floor(from); pixel < to && 4 * pixel < pixels.length; ++pixel) {
    const weight = opacity * (Math.min(to, pixel + 1) - Math.max(from, pixel));
    pixels[4 * pixel] += weight * colour[0];
    pixels[4 * pixel + 1] += weight * colour[1];
    pixels[4 * pixel + 2] += weight * colour[2];
    pixels[4 * pixel + 3] += weight;
  }
}

/** @param {TimelineView} view @returns {CellPainter} */
function activityPainter({ series }) {
  const colours = series.list.map(({ colour }) => channelsOf(colour));
  const opacities = series.list.map(({ colour }) => parseInt(colour.slice(7) || "ff", 16) / 255);
  return (row, column, pixels) => {
    const shares = series.sharesAt(row, column);
    for (let index = 0, from = 0; index < shares.length; ++index) {
      if (shares[index] > 0) {
        const to = from + (shares[index] * pixels.length) / 4;
        addBand(pixels, from, to, colours[index], opacities[index]);
        from = to;
      }
    }
  };
}

/** @param {TimelineView} view @param {import("./gauges.js").Gauge} gauge */
export function largestReading({ sheet }, gauge) {
  const columns = Array.from({ length: sheet.columns }, (_, column) => column);
  return largestOf(
    sheet.rows.map((row) => largestOf(columns.map((column) => gaugeAt(gauge, row, column) ?? 0))),
  );
}

/** @param {TimelineView} view @param {import("./gauges.js").Gauge} gauge @returns {CellPainter} */
function gaugePainter(view, gauge) {
  const largest = largestReading(view, gauge);
  const colourAt = rampScale(RAMPS.cool);
  return (row, column, pixels) => {
    const value = gaugeAt(gauge, row, column);
    if (value) {
      addBand(pixels, 0, pixels.length / 4, colourAt(value / largest), 1);
    }
  };
}

/** @param {import("./timeline_layout.js").TimelineLayout} layout */
export function paintRows({ view, rowHeight, rowGap }) {
  const canvas = document.createElement("canvas");
  canvas.width = view.sheet.columns;
  canvas.height = rowHeight * Math.max(view.rows.length, 1);
  const image = new ImageData(canvas.width, canvas.height);
  const paint = view.gauge ? gaugePainter(view, view.gauge) : activityPainter(view);
  const height = rowHeight - rowGap;
  const pixels = new Float32Array(4 * height);
  const { data, width } = image;
  view.rows.forEach((row, index) => {
    for (let column = 0; column < width; ++column) {
      paint(row, column, pixels.fill(0));
      for (let pixel = 0; pixel < height; ++pixel) {
        const at = 4 * ((index * rowHeight + height - 1 - pixel) * width + column);
        const opacity = pixels[4 * pixel + 3];
        data[at] = pixels[4 * pixel] / opacity;
        data[at + 1] = pixels[4 * pixel + 1] / opacity;
        data[at + 2] = pixels[4 * pixel + 2] / opacity;
        data[at + 3] = 255 * opacity;
      }
    }
  });
  canvas.getContext("2d")?.putImageData(image, 0, 0);
  return canvas;
}
