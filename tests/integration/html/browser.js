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

/** Writes the report of a made-up job into `folder`, and gives its path. */
export function makeReport(folder, kind, ranks) {
  const build = process.env.LAGGARD_BUILD_DIR ?? "build";
  const result = path.join(folder, kind);
  const report = `${result}.html`;
  execFileSync(path.join(build, "programs/synthetic-result"), [kind, String(ranks), result]);
  execFileSync(path.join(build, "bin/laggard"), [
    "report",
    result,
    "--format",
    "html",
    "--output",
    report,
  ]);
  return report;
}
