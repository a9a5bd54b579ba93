import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import path from "node:path";
import { chromium } from "playwright-core";

// Chromium's own traffic would hide the page's.
const FLAGS = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];

export function launchChromium() {
  const executablePath = process.env.PATH.split(path.delimiter)
    .map((folder) => path.join(folder, "chromium"))
    .find(existsSync);
  if (!executablePath) {
    throw new Error("chromium is not on PATH");
  }
  return chromium.launch({ executablePath, args: FLAGS });
}

const BUILD = process.env.LAGGARD_BUILD_DIR ?? "build";

/** Saves the result of a made-up job into `folder`, and gives its path. */
export function makeResult(folder, kind, ranks) {
  const result = path.join(folder, kind);
  execFileSync(path.join(BUILD, "programs/synthetic-result"), [kind, String(ranks), result]);
  return result;
}

/** What `laggard report` prints. */
export function reportOf(result, format) {
  const options = { encoding: "utf8", maxBuffer: Infinity };
  return execFileSync(
    path.join(BUILD, "bin/laggard"),
    ["report", result, "--format", format],
    options,
  );
}
