import assert from "node:assert/strict";
import { after, test } from "node:test";
import { assertUsable, launch, visit } from "./browser.js";

const browser = await launch();
after(() => browser.close());

test("it says that there is no manager", () =>
  visit(browser, "", async (page) => {
    assert.deepEqual(await page.getByRole("heading").allTextContents(), ["No Argo CD, Flux or Helm manager was found"]);
    await assertUsable(page);
  }));
