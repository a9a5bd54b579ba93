import { briefName, fullName, largestOf, report } from "./data.js";
import {
  addTooltip,
  byId,
  canvasById,
  el,
  fill,
  fitText,
  inputById,
  keepDrawn,
  resetCanvas,
  showEmpty,
  swatch,
} from "./dom.js";
import { offerEvidence } from "./evidence.js";
import { formatPercent, formatSeconds } from "./format.js";
import { COLOURS, RAMPS, cssColour, rampLegend, rampScale } from "./palette.js";

/**
 * @typedef {object} Frame
 * @property {Frame | undefined} parent
 * @property {Frame[]} children
 * @property {FunctionNumber} function
 * @property {number} depth
 * @property {number} seconds
 * @property {number} mpiSeconds
 * @property {number | null} imbalance
 */
/** @typedef {{frame: Frame, left: number, width: number}} FrameBox */

const FRAME_HEIGHT = 20;
const NARROWEST_FRAME = 1;
const FULL_IMBALANCE = 0.5;

function rootFrame() {
  /** @type {Frame[]} */
  const frames = [];
  for (const [above, number, seconds, mpiSeconds, imbalance] of report.flame) {
    const parent = frames.length > 0 ? frames[above] : undefined;
    const depth = parent ? parent.depth + 1 : 0;
    frames.push({ parent, children: [], function: number, depth, seconds, mpiSeconds, imbalance });
    parent?.children.push(frames[frames.length - 1]);
  }
  frames.forEach(({ children }) => children.sort((left, right) => right.seconds - left.seconds));
  return frames[0];
}

/** @param {Frame} focus the frame that fills the width @param {number} width */
function layOutFrames(focus, width) {
  /** @type {FrameBox[]} */
  const boxes = [{ frame: focus, left: 0, width }];
  for (const box of boxes) {
    let left = box.left;
    for (const frame of box.frame.children) {
      const frameWidth = (width * frame.seconds) / focus.seconds;
      if (frameWidth >= NARROWEST_FRAME) {
        boxes.push({ frame, left, width: frameWidth });
      }
      left += frameWidth;
    }
  }
  for (let frame = focus.parent; frame; frame = frame.parent) {
    boxes.push({ frame, left: 0, width });
  }
  return boxes;
}

/** @param {Frame} frame */
function frameName(frame) {
  return frame.parent ? briefName(frame.function) : "All ranks";
}

/** @param {CanvasRenderingContext2D} context @param {FrameBox[]} boxes @param {string} sought */
function drawFrames(context, boxes, sought) {
  const colourAt = rampScale(RAMPS.imbalance);
  for (const { frame, left, width } of boxes) {
    const level = (frame.imbalance ?? 0) / FULL_IMBALANCE;
    const waitColour = frame.mpiSeconds > frame.seconds / 2 ? COLOURS.transfer : COLOURS.runtime;
    const top = frame.depth * FRAME_HEIGHT;
    context.globalAlpha = fullName(frame.function).toLowerCase().includes(sought) ? 1 : 0.25;
    context.fillStyle = frame.imbalance === null ? waitColour : cssColour(colourAt(level));
    context.fillRect(left, top, Math.max(width - 1, NARROWEST_FRAME), FRAME_HEIGHT - 1);
    if (width > 24) {
      context.fillStyle = level > 0.55 ? "#ffffff" : "#17212e";
      const text = fitText(context, frameName(frame), width - 10);
      context.fillText(text, left + 5, top + FRAME_HEIGHT / 2);
    }
  }
}

/** @param {Frame} frame @param {Frame} root */
function describeFrame(frame, root) {
  const { seconds, mpiSeconds, imbalance } = frame;
  return [
    el("b", frame.parent ? fullName(frame.function) : frameName(frame)),
    `${formatSeconds(seconds)}, ${formatPercent(seconds / root.seconds)} of all sampled time`,
    mpiSeconds > 0 && `${formatPercent(mpiSeconds / seconds)} of it in MPI`,
    imbalance !== null &&
      `Imbalance about ${formatPercent(imbalance)}: what the slowest ranks would save ` +
        "if each path here took its mean time",
  ];
}

export function showFlameGraph() {
  const root = rootFrame();
  if (!(root.seconds > 0)) {
    showEmpty(byId("flame-card"), "No stacks were sampled.");
    return;
  }
  const [canvas, search] = [canvasById("flame-canvas"), inputById("flame-search")];
  let focus = root;
  /** @type {FrameBox[]} */
  let boxes = [];
  const draw = () => {
    boxes = layOutFrames(focus, resetCanvas(canvas, canvas.clientHeight).width);
    const depth = largestOf(boxes.map(({ frame }) => frame.depth));
    const { context } = resetCanvas(canvas, (depth + 1) * FRAME_HEIGHT);
    drawFrames(context, boxes, search.value.toLowerCase());
    canvas.dataset.focus = frameName(focus);
  };
  /** @param {number} x @param {number} y */
  const frameAt = (x, y) =>
    boxes.find(
      ({ frame, left, width }) =>
        frame.depth === Math.floor(y / FRAME_HEIGHT) && x >= left && x < left + width,
    )?.frame;
  /** @param {Frame} frame @param {string} sought */
  const show = (frame, sought) => {
    focus = frame;
    search.value = sought;
    draw();
  };
  addTooltip(canvas, (x, y) => {
    const frame = frameAt(x, y);
    return frame ? describeFrame(frame, root) : [];
  });
  canvas.addEventListener("click", (event) =>
    show(frameAt(event.offsetX, event.offsetY) ?? focus, search.value),
  );
  search.addEventListener("input", draw);
  byId("flame-reset").addEventListener("click", () => show(root, ""));
  offerEvidence("flame", (evidence) =>
    show(root, report.names.full[evidence.function ?? -1] ?? ""),
  );
  fill(
    byId("flame-legend"),
    rampLegend(RAMPS.imbalance, "Balanced", `${formatPercent(FULL_IMBALANCE)} imbalance or more`),
    el("span", swatch(COLOURS.transfer), "MPI"),
    el("span", swatch(COLOURS.runtime), "Other runtimes"),
  );
  keepDrawn(draw);
}
