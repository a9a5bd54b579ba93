import { largestOf, sumOf } from "./data.js";
import { addTooltip, el, fill, fitText, resetCanvas, showEmpty, themeValue } from "./dom.js";
import { formatPercent } from "./format.js";
import { cssColour, rampLegend, rampScale } from "./palette.js";

/**
 * @typedef {object} MatrixStyle
 * @property {string} rows what a row is, as in "Sender"
 * @property {string} columns
 * @property {string[]} ramp
 * @property {(value: number) => string} format
 * @property {string} whenEmpty
 */

const MATRIX_MARGIN = { left: 96, top: 38 };
const LARGEST_MATRIX = 400;
const LARGEST_CELL = 110;

/**
 * @param {CanvasRenderingContext2D} context @param {string[]} labels @param {number} cell
 * @param {MatrixStyle} style
 */
function drawMatrixAxes(context, labels, cell, style) {
  const side = cell * labels.length;
  const widest = Math.min(largestOf(labels.map((label) => context.measureText(label).width)), 68);
  context.fillStyle = themeValue("muted");
  labels.forEach((label, index) => {
    const [text, middle] = [fitText(context, label, widest), (index + 0.5) * cell];
    if (index % Math.ceil(18 / cell) === 0) {
      context.textAlign = "right";
      context.fillText(text, -6, middle);
    }
    if (index % Math.ceil((widest + 14) / cell) === 0) {
      context.textAlign = "center";
      context.fillText(text, middle, -9);
    }
  });
  context.fillStyle = themeValue("ink");
  context.textAlign = "center";
  context.fillText(style.columns, side / 2, -28);
  context.rotate(-Math.PI / 2);
  context.fillText(style.rows, -side / 2, -widest - 20);
  context.rotate(Math.PI / 2);
}

/** @param {HTMLElement} holder @param {string[]} labels @param {Matrix} matrix
 * @param {MatrixStyle} style */
export function drawMatrix(holder, labels, { cells, values, elsewhere }, style) {
  if (cells.length === 0) {
    showEmpty(holder, style.whenEmpty);
    return;
  }
  const size = labels.length;
  const largest = largestOf(values);
  const missing = formatPercent(elsewhere / (elsewhere + sumOf(values)));
  const canvas = document.createElement("canvas");
  fill(
    holder,
    canvas,
    el("p.legend", rampLegend(style.ramp, "0", style.format(largest))),
    elsewhere > 0 && el("p.note", `${missing} belongs to lesser partners, and is not drawn.`),
  );
  const room = Math.min(holder.clientWidth - MATRIX_MARGIN.left, LARGEST_MATRIX);
  const cell = Math.min(room / size, LARGEST_CELL);
  const margin = Math.max((holder.clientWidth - cell * size) / 2, MATRIX_MARGIN.left);
  const gap = cell >= 12 ? 1 : 0;
  const { context } = resetCanvas(canvas, MATRIX_MARGIN.top + cell * size);
  context.translate(margin, MATRIX_MARGIN.top);
  drawMatrixAxes(context, labels, cell, style);
  context.fillStyle = themeValue("wash");
  context.fillRect(0, 0, cell * size, cell * size);
  const colourAt = rampScale(style.ramp);
  cells.forEach((place, index) => {
    const level = values[index] / largest;
    const [left, top] = [(place % size) * cell, Math.floor(place / size) * cell];
    context.fillStyle = cssColour(colourAt(level));
    context.fillRect(left, top, cell - gap, cell - gap);
    if (cell >= 50) {
      context.fillStyle = level > 0.5 ? "#ffffff" : "#17212e";
      context.fillText(style.format(values[index]), left + cell / 2, top + cell / 2);
    }
  });
  addTooltip(canvas, (x, y) => {
    const row = Math.floor((y - MATRIX_MARGIN.top) / cell);
    const column = Math.floor((x - margin) / cell);
    if (labels[row] === undefined || labels[column] === undefined) {
      return [];
    }
    const value = values[cells.indexOf(row * size + column)];
    return [
      el("b", value ? style.format(value) : "None recorded"),
      `${style.rows}: ${labels[row]}`,
      `${style.columns}: ${labels[column]}`,
    ];
  });
}
