import assert from "node:assert/strict";
import { after, test } from "node:test";
import { assertUsable, launch, PHONE, shows, visit, WIDE } from "./browser.js";

const browser = await launch();
after(() => browser.close());

const SHOP = "manager=Application/argocd/shop";
const BILLING = "manager=Application/argocd/billing";
const texts = (page, selector) => page.locator(selector).allTextContents();

test("it opens on totals, with exposed data and problems first", () =>
  visit(browser, "", async (page) => {
    assert.deepEqual(await texts(page, "h1"), ["4 of 7 managers need attention"]);
    assert.deepEqual(await texts(page, ".tile strong"), ["0", "1", "1", "1", "1", "0"]);
    assert.deepEqual(await texts(page, ".groups h2"), ["payments2", "platform2", "storefront3", "No team1"]);
    assert.equal((await texts(page, ".name b"))[0], "argocd/billing");
    await page.getByLabel("Group by").selectOption("tool");
    assert.deepEqual(await texts(page, ".groups h2"), ["Argo CD7", "Flux1"]);
    await page.getByRole("link", { name: "Two managers apply it" }).click();
    await shows(page, "2 found");
  }));

test("a search finds a manager by a member, and survives a reload", () =>
  visit(browser, "", async (page) => {
    await page.getByLabel("Search").fill("shop/cart");
    await page.reload();
    await shows(page, "with ConfigMap shop/cart");
    assert.deepEqual(await texts(page, ".name b"), ["argocd/shop"]);
    await page.getByLabel("Search").fill("nothing like it");
    await shows(page, "Nothing matches.");
  }));

test("a manager has its findings, and a picture with its parent and its rival", () =>
  visit(browser, SHOP, async (page) => {
    assert.deepEqual(await texts(page, ".card code"), ["kube-ownership cleanup", "kube-ownership handover"]);
    assert.deepEqual(await texts(page, ".above a"), ["argocd/root"]);
    await page.locator("summary", { hasText: "Deployment" }).click();
    await shows(page, "shop/cart");
    await page.locator(".rivals a").click();
    await shows(page, "ConfigMap shop/quotas");
    await page.goBack();
    await page.locator(".above a").click();
    await page.locator(".below").getByRole("link", { name: "argocd/previews" }).click();
    await shows(page, "argocd/preview-42");
  }));

test("exposed data comes with its cause and its fix", () =>
  visit(browser, BILLING, async (page) => {
    await shows(page, "PersistentVolumeClaim billing/invoices (200Gi)");
    await shows(page, "If Namespace billing leaves its source:");
    await shows(page, "kubectl patch persistentvolume/");
  }));

test("the keyboard alone leads to what a deletion would remove, and back", () =>
  visit(browser, "", async (page) => {
    await page.keyboard.press("/");
    await page.keyboard.type("billing");
    await page.keyboard.press("Enter");
    await page.locator("h1:focus").waitFor();
    for (const key of ["Tab", "Tab", "Enter"]) await page.keyboard.press(key);
    await shows(page, "The data of 1 volume is lost for good: PersistentVolumeClaim billing/invoices (200Gi).");
    await shows(page, "kube-ownership impact application/billing -n argocd --via argocd");
    await page.keyboard.press("Escape");
    await page.getByLabel("Search").waitFor();
  }));

test("a link to a manager that isn't there says so", () =>
  visit(browser, "manager=Application/gone", (page) => shows(page, "This scan has no Application/gone")));

const views = { overview: "", shop: SHOP, billing: BILLING, deletion: `${BILLING}&view=deletion` };
const looks = { light: ["light", WIDE], dark: ["dark", WIDE], narrow: ["light", PHONE] };
for (const [look, [colorScheme, viewport]] of Object.entries(looks)) {
  for (const [view, fragment] of Object.entries(views)) {
    const check = async (page) => {
      await assertUsable(page);
      const folder = process.env.KUBE_OWNERSHIP_TEST_SCREENSHOTS;
      if (folder) await page.screenshot({ path: `${folder}/${view}-${look}.png`, fullPage: true });
    };
    test(`${view} is usable in ${look}`, () => visit(browser, fragment, check, { colorScheme, viewport }));
  }
}
