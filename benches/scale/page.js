// Prints, as JSON, how many milliseconds the page takes to open, and to answer each of some searches and clicks.

import { address, launch, WIDE } from "../../tests/page/browser.js";

/** Runs in the page: from the act until its result is painted. */
async function timeInPage({ search, click }) {
  const started = performance.now();
  if (click) {
    const hasChanged = new Promise((done) => addEventListener("hashchange", done, { once: true }));
    document.querySelector(click).click();
    await hasChanged;
  } else {
    const input = document.querySelector("#search");
    input.value = search;
    input.dispatchEvent(new Event("input", { bubbles: true }));
  }
  await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  return performance.now() - started;
}

const browser = await launch();
const times = { opening: [], searches: [], clicks: [] };
for (let round = 0; round < 5; round++) {
  const page = await browser.newPage({ viewport: WIDE });
  const started = performance.now();
  await page.goto(address());
  await page.locator(".rows a").first().waitFor();
  times.opening.push(performance.now() - started);
  for (const search of ["s", "service-005", "secret-044", "00777-deployment-070", "no such thing", ""]) {
    times.searches.push(await page.evaluate(timeInPage, { search }));
  }
  for (const click of [".rows a", ".tabs a:last-child", ".back"]) {
    times.clicks.push(await page.evaluate(timeInPage, { click }));
  }
  await page.close();
}
await browser.close();
console.log(JSON.stringify(times));
