import { clamp } from "./data.js";

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * Strings become text nodes, so that no name from the job is ever read as markup.
 * @param {string} selector a tag, then any classes: "p.note"
 * @param {...Child} children
 */
export function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  fill(element, ...children);
  return element;
}

/** @param {Element} element @param {...Child} children */
export function fill(element, ...children) {
  element.replaceChildren(...children.flatMap((child) => (child ? [child] : [])));
}

/** @param {HTMLElement} element @param {Partial<CSSStyleDeclaration>} style */
export function styled(element, style) {
  Object.assign(element.style, style);
  return element;
}

/** @param {HTMLElement} element @param {string} title */
export function titled(element, title) {
  element.title = title;
  return element;
}

/** @type {(id: string) => HTMLElement} */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
/** @type {(id: string) => HTMLInputElement} */
export const inputById = (id) => /** @type {HTMLInputElement} */ (byId(id));
/** @type {(id: string) => HTMLCanvasElement} */
export const canvasById = (id) => /** @type {HTMLCanvasElement} */ (byId(id));

/** @param {string} selector @param {string} text @param {() => void} action */
export function button(selector, text, action) {
  const element = el(selector, text);
  element.addEventListener("click", action);
  return element;
}

/**
 * Fills `holder` with buttons of which one is down.
 * @param {Element} holder @param {string[]} labels @param {number} chosen
 * @param {(index: number) => void} choose
 */
export function choice(holder, labels, chosen, choose) {
  /** @param {number} pressed */
  const press = (pressed) =>
    buttons.forEach((each, index) => each.setAttribute("aria-pressed", String(index === pressed)));
  const buttons = labels.map((label, index) =>
    button("button", label, () => {
      press(index);
      choose(index);
    }),
  );
  press(chosen);
  fill(holder, el("span.buttons", ...buttons));
}

/** @param {string} colour */
export function swatch(colour) {
  return styled(el("i.swatch"), { background: colour });
}

/** @param {{share: number, colour: string}[]} parts */
export function stackedBar(parts) {
  const shown = parts.filter(({ share }) => share > 0);
  return el(
    "div.stack",
    ...shown.map(({ share, colour }) =>
      styled(el("i"), { width: `${100 * share}%`, background: colour }),
    ),
  );
}

/** @param {[string, Child][]} facts those without a value are left out */
export function factList(facts) {
  return facts.flatMap(([name, value]) => (value ? [el("dt", name), el("dd", value)] : []));
}

/** @param {Element} element @param {string} reason */
export function showEmpty(element, reason) {
  fill(element, el("p.empty", reason));
}

/**
 * Shows what `describe` says of the point under the pointer.
 * @param {HTMLElement} element @param {(x: number, y: number) => Child[]} describe
 */
export function addTooltip(element, describe) {
  const tooltip = byId("tooltip");
  element.addEventListener("pointerleave", () => (tooltip.hidden = true));
  element.addEventListener("pointermove", (event) => {
    const lines = event.buttons ? [] : describe(event.offsetX, event.offsetY).filter(Boolean);
    tooltip.hidden = lines.length === 0;
    fill(styled(tooltip, { left: "0" }), ...lines.map((line) => el("div", line)));
    styled(tooltip, {
      left: `${clamp(event.clientX + 14, 0, innerWidth - tooltip.offsetWidth - 24)}px`,
      top: `${clamp(event.clientY + 16, 0, innerHeight - tooltip.offsetHeight - 8)}px`,
    });
  });
}

/** @param {string} name of a variable in base.css */
export function themeValue(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/**
 * Makes the canvas as wide as its parent, blank, and sharp on dense screens.
 * @param {HTMLCanvasElement} canvas @param {number} height
 */
export function resetCanvas(canvas, height) {
  styled(canvas, { width: "100%", height: `${height}px` });
  const width = canvas.clientWidth;
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = `11.5px ${themeValue("font")}`;
  context.textBaseline = "middle";
  return { context, width };
}

/** @param {CanvasRenderingContext2D} context @param {string} text @param {number} width */
export function fitText(context, text, width) {
  const needed = context.measureText(text).width;
  const letters = Math.floor((text.length * width) / needed) - 2;
  return needed <= width ? text : letters > 1 ? `${text.slice(0, letters)}…` : "";
}

/** Calls `draw` now, and whenever a canvas has to be drawn anew. @param {() => void} draw */
export function keepDrawn(draw) {
  addEventListener("resize", draw);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
  draw();
}
