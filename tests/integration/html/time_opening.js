// Prints the seconds from asking for a report until it is drawn: node time_opening.js FILE

import { pathToFileURL } from "node:url";
import { launchChromium } from "./browser.js";

const browser = await launchChromium();
const page = await browser.newPage({ viewport: { width: 1360, height: 900 } });
await page.goto(pathToFileURL(process.argv[2]).href);
await page.waitForSelector("#about dd");
const milliseconds = await page.evaluate(async () => {
  await new Promise(requestAnimationFrame);
  await new Promise(requestAnimationFrame);
  return performance.now();
});
console.log(milliseconds / 1000);
await browser.close();
