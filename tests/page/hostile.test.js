import assert from "node:assert/strict";
import { after, test } from "node:test";
import { launch, shows, visit } from "./browser.js";

const browser = await launch();
after(() => browser.close());

const HOSTILE = "</script><img src=x onerror=alert(1)>";

test("a manager, a label, a member and a finding show their names as text", () =>
  visit(browser, "", async (page) => {
    await page.getByRole("heading", { name: HOSTILE }).waitFor();
    await page.getByRole("link", { name: `flux-system/${HOSTILE}` }).click();
    await page.getByRole("heading", { name: `Kustomization flux-system/${HOSTILE}` }).waitFor();
    await page.goBack();
    await page.getByRole("link", { name: "argocd/shop" }).click();
    await shows(page, `ConfigMap shop/${HOSTILE}2`);
    await page.locator("summary").click();
    await page.locator("details").getByText(`shop/${HOSTILE}`, { exact: true }).waitFor();
    assert.equal(await page.locator("img").count(), 0);
  }));

test("so does the address", () =>
  visit(browser, `manager=${encodeURIComponent(HOSTILE)}`, (page) => shows(page, `This scan has no ${HOSTILE}`)));
