import assert from "node:assert/strict";
import { after, test } from "node:test";
import { assertUsable, launch, shows, visit } from "./browser.js";

const browser = await launch();
after(() => browser.close());

test("it says that nothing could be read, and calls nothing clean", () =>
  visit(browser, "", async (page) => {
    const headings = await page.getByRole("heading").allTextContents();
    assert.deepEqual(headings, ["No manager could be seen", "Nothing could be read"]);
    await shows(page, "Withheld (Forbidden)");
    await assertUsable(page);
  }));
