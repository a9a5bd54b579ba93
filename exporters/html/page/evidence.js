// Links that take the reader to a section, and set it up to show one function or some ranks.

import { el } from "./dom.js";

/** @type {Map<string, (evidence: Evidence) => void>} */
const evidenceViews = new Map();

/** @param {string} section @param {(evidence: Evidence) => void} show */
export function offerEvidence(section, show) {
  evidenceViews.set(section, show);
}

/** @param {string} text @param {string} section @param {Evidence} [evidence] */
export function evidenceLink(text, section, evidence = {}) {
  const link = el("a", text);
  link.setAttribute("href", `#${section}`);
  link.addEventListener("click", () => evidenceViews.get(section)?.(evidence));
  return link;
}
