import assert from "node:assert/strict";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { after, afterEach, before, describe, it } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { launchChromium, makeResult, reportOf } from "./browser.js";

const PAIR = "Pair::compute";
const REAL_RESULT = fileURLToPath(new URL("../../results/format-1", import.meta.url));

let folder;
let browser;
let page;
/** Errors, dialogs and requests: no page may have any. */
let incidents = [];

async function openResult(result) {
  const file = path.join(folder, `${path.basename(result)}.html`);
  writeFileSync(file, reportOf(result, "html"));
  await page.goto(pathToFileURL(file).href);
}

const open = (kind, ranks = 8) => openResult(makeResult(folder, kind, ranks));

async function shares() {
  const lines = await page.locator("#statistics .share").allInnerTexts();
  const entries = lines.map((line) => line.split("\n"));
  return Object.fromEntries(entries.map(([name, percent]) => [name, parseFloat(percent)]));
}

function assertNear(found, expected, margin) {
  assert.ok(Math.abs(found - expected) <= margin, `${found} is not ${expected} ± ${margin}`);
}

/** Its box, once it is in view. */
async function boxOf(selector) {
  await page.locator(selector).scrollIntoViewIfNeeded();
  return page.locator(selector).boundingBox();
}

async function dragAcrossTimeline(from, to) {
  const { x, y, width, height } = await boxOf("#timeline-canvas");
  await page.mouse.move(x + from * width, y + height / 2);
  await page.mouse.down();
  await page.mouse.move(x + to * width, y + height / 2, { steps: 2 });
  await page.mouse.up();
}

async function tooltipAt(selector, x, y) {
  await page.hover(selector, { position: { x, y } });
  return page.innerText("#tooltip");
}

/** Near the left of the plot, which is centred and `side` pixels wide. */
async function matrixTooltip(card, side, y) {
  const { width } = await boxOf(`${card} canvas`);
  return tooltipAt(`${card} canvas`, (width - side) / 2 + 10, y);
}

const chartSeries = (id) =>
  page.evaluate((canvas) => {
    const { datasets } = Chart.getChart(canvas).data;
    return Object.fromEntries(datasets.map(({ label, data }) => [label, data]));
  }, id);

describe("report.html", () => {
  before(async () => {
    folder = mkdtempSync(path.join(tmpdir(), "laggard-page-"));
    browser = await launchChromium();
    page = await browser.newPage({ viewport: { width: 1360, height: 900 } });
    page.setDefaultTimeout(60_000);
    page.on("pageerror", (error) => incidents.push(error.stack));
    page.on("dialog", (dialog) => incidents.push(dialog.message()) && dialog.dismiss());
    page.on("console", (message) => message.type() === "error" && incidents.push(message.text()));
    page.on("request", (request) => request.isNavigationRequest() || incidents.push(request.url()));
  });

  afterEach(async () => {
    const found = incidents;
    incidents = [];
    assert.deepEqual(found, []);
    assert.doesNotMatch(await page.innerText("main"), /NaN|undefined|Infinity/);
  });

  after(async () => {
    await browser?.close();
    rmSync(folder, { recursive: true });
  });

  // Of 8 ranks, 7 wait 4 s each in a run of 9.2 s, all of it after the first 2.6 s.
  it("opens with the verdict and the efficiencies", async () => {
    await open("imbalanced");
    assert.match(await page.innerText("#headline"), /^38% /);
    assert.match(await page.innerText("#cause"), /Pair::compute on rank 0/);
    assert.match(await page.innerText("#efficiency-tree"), /Load balance[^%]*61%/);
  });

  it("has statistics that follow zoom and pan", async () => {
    assertNear((await shares())["MPI waiting"], 38, 1);
    await dragAcrossTimeline(0.1, 0.25);
    assert.equal((await shares())["MPI waiting"], undefined);
    await page.keyboard.down("Shift");
    await dragAcrossTimeline(0.95, 0.1);
    await dragAcrossTimeline(0.95, 0.1);
    await page.keyboard.up("Shift");
    assertNear((await shares())["MPI waiting"], 53, 6);
    await page.click("#zoom-reset");
    assertNear((await shares())["MPI waiting"], 38, 1);
  });

  it("filters by rank, node and function", async () => {
    await page.fill("#rank-filter", "0");
    assert.equal((await shares())["MPI waiting"], undefined);
    assertNear((await shares())[PAIR], 65, 3);
    await page.fill("#rank-filter", "3-");
    assert.equal(await page.locator("#rank-filter:invalid").count(), 1);
    await page.fill("#rank-filter", "99");
    assert.match(await page.innerText("#statistics"), /0 ranks/);
    await page.fill("#rank-filter", "");
    await page.selectOption("#node-filter", "n1");
    assert.match(await page.innerText("#statistics"), /4 ranks/);
    assertNear((await shares())["MPI waiting"], 43, 1);
    await page.selectOption("#node-filter", "All");
    await page.selectOption("#function-filter", PAIR);
    assert.equal((await shares()).integrate, undefined);
    assert.match(await page.innerText("#statistics"), /Most: rank 0\s+[56]\.\d s/);
    await page.selectOption("#function-filter", "All");
  });

  it("colours the timeline by a counter", async () => {
    await page.selectOption("#colour-choice", "IPC");
    assert.match(await tooltipAt("#timeline-canvas", 200, 60), /Rank 0 on n0[^]*IPC: 1\.50/);
  });

  it("plays back how many ranks do what", async () => {
    const waiting = (await chartSeries("activity-chart"))["MPI waiting"].map(({ y }) => y);
    assertNear(Math.max(...waiting), 7, 0.01);
    await page.click("#play");
    await page.waitForFunction(() => document.getElementById("scrub").valueAsNumber > 0.005);
    await page.fill("#scrub", "0.5");
    assert.match(await page.innerText("#moment"), /^At 4\.6\d s[^]*×/);
    assert.equal(await page.innerText("#play"), "Play");
  });

  it("leads from a finding to an episode with arrows to the culprit", async () => {
    await page.click(".finding >> text=Worst episode");
    assert.ok(Number(await page.getAttribute("#timeline-canvas", "data-arrows")) > 0);
    const tooltips = [];
    for (let x = 100; x < 400; x += 75) {
      tooltips.push(await tooltipAt("#timeline-canvas", x, 200));
    }
    assert.match(tooltips.join(), /MPI_Allreduce: wait at NxN.*\nWaits for rank 0/);
  });

  it("leads from a finding to its function's hot lines, and sorts the table", async () => {
    await page.click(".finding >> text=Function and source lines");
    assert.match(await page.innerText("#function-table .detail"), /100% solver\.cpp:10/);
    const first = () => page.innerText("#function-table tbody td");
    await page.click("#function-table th >> text=Maximum");
    assert.equal(await first(), PAIR);
    await page.click("#function-table th >> text=Maximum");
    assert.equal(await first(), "integrate");
  });

  it("has a flame graph that shows imbalance and zooms", async () => {
    const { width } = await boxOf("#flame-canvas");
    assert.match(await tooltipAt("#flame-canvas", 0.6 * width, 50), /^integrate[^]*about 0%/);
    assert.match(await tooltipAt("#flame-canvas", 0.9 * width, 50), /^md::Pair[^]*about 5\d%/);
    await page.click("#flame-canvas", { position: { x: 0.9 * width, y: 50 } });
    assert.equal(await page.getAttribute("#flame-canvas", "data-focus"), PAIR);
  });

  it("shows the matrices by rank and by node, and splits MPI time", async () => {
    assert.match(await matrixTooltip("#blame", 400, 110), /^4\.0 s\n.*rank: 1\n.*rank: 0/);
    await page.click("text=By node");
    assert.match(await matrixTooltip("#blame", 220, 170), /^16\.0 s\n.*node: n1\n.*node: n0/);
    await page.click("#traffic >> text=Messages");
    assert.match(await matrixTooltip("#traffic", 220, 170), /^2\.0k/);
    const calls = await chartSeries("call-chart");
    assertNear(calls["MPI waiting"][0], 28, 1e-6);
    assertNear(calls["MPI transfer"][0], 1.6, 1e-6);
  });

  it("agrees with the JSON and the text on a real run", async () => {
    await openResult(REAL_RESULT);
    const { verdict, time, efficiency } = JSON.parse(reportOf(REAL_RESULT, "json"));
    assert.equal(await page.innerText("#headline"), verdict.headline);
    const waiting = Object.values(time.wait_seconds).reduce((sum, seconds) => sum + seconds);
    assertNear((await shares())["MPI waiting"], (100 * waiting) / time.core_seconds, 1);
    const balance = (await page.innerText("#statistics")).match(/Balance of work\s+(\d+)%/)[1];
    assertNear(Number(balance), 100 * efficiency.load_balance, 1);
    const mean = await page.innerText("#function-table tbody td:nth-child(2)");
    assert.match(
      reportOf(REAL_RESULT, "text"),
      new RegExp(`\nPairLJCut::compute +\\S+ s +${mean} `),
    );
  });

  it("keeps hostile names text", async () => {
    await open("hostile");
    assert.equal(await page.locator("script").count(), 3);
    assert.match(await page.title(), /<\/script><script>alert\(1\)<\/script>say "hi"/);
    const names = await page.$$eval("#function-table .code", (all) => all.map((one) => one.title));
    for (const name of [
      "</script><script>alert(1)</script>",
      "two\\x0alines\\x0d\\x0a",
      "=SUM(A1:A9)",
    ]) {
      assert.ok(names.includes(name), name);
    }
  });

  it("groups the ranks of a large job, and keeps the slow one", async () => {
    await open("large", 600);
    assert.match(await page.innerText("#statistics"), /600 ranks[^]*Most: rank 0/);
    assert.match(await page.innerText("#timeline-note"), /groups/);
    assertNear((await shares())["MPI waiting"], 43, 3);
  });

  it("says what was not measured", async () => {
    await open("unmeasured");
    assert.match(await page.innerText("#timeline"), /no timeline/);
    assert.match(await page.innerText("#flame"), /No stacks/);
    assert.match(await page.innerText("#site-table"), /n\/a/);
    assert.doesNotMatch(await page.innerText("#time-split"), /transfer/);
  });
});
