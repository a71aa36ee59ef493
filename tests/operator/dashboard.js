// Drives the dashboard of the node that dashboard.rs runs.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { after, test } from "node:test";
import { chromium } from "playwright-core";

/** @import { BrowserContextOptions, Page } from "playwright-core" */

/** @type {{ address: string, tokenFile: string, description: string, recipient: string }} */
const { address, tokenFile, description, recipient } = JSON.parse(process.env["XCHAIND_TEST_DASHBOARD"] ?? "");
const PATIENCE_MS = 60_000;

const browser = await chromium.launch({
  executablePath: execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim(),
  args: ["--disable-gpu", "--disable-quic"],
});
after(() => browser.close());

/**
 * A test of a fresh page, which may neither fail, nor break its policy, nor ask anyone but the node.
 * @param {string} name
 * @param {(page: Page) => Promise<void>} drive
 * @param {BrowserContextOptions} [options]
 */
function onPage(name, drive, options) {
  void test(name, { timeout: 3 * PATIENCE_MS }, async (context) => {
    const page = await browser.newPage(options);
    context.after(() => page.close());
    page.setDefaultTimeout(PATIENCE_MS);
    /** @type {string[]} */
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("request", (request) => request.url().startsWith(address) || faults.push(request.url()));
    page.on("console", (line) => /Content.Security.Policy|Trusted/i.test(line.text()) && faults.push(line.text()));
    await page.goto(address);
    await drive(page);
    assert.deepEqual(faults, []);
  });
}

/**
 * @param {Page} page
 * @param {string} text
 */
async function search(page, text) {
  await page.getByRole("searchbox").fill(text);
  await page.keyboard.press("Enter");
}

onPage("blocks and reorgs arrive with no reload", async (page) => {
  const before = Number(await page.locator(".chain strong").innerText());
  const isHigher = (/** @type {number} */ height) =>
    [".chain strong", "#blocks td"].every((place) => Number(document.querySelector(place)?.textContent) > height);
  await page.waitForFunction(isHigher, before);
  await page.locator("#reorgs").getByText("1 block").first().waitFor();
  await page.locator("#charts rect:not(.floor)").first().waitFor();
  await page.locator("#peers").getByText("coin node").waitFor();
});

onPage("an actor restarts for the token alone", async (page) => {
  const row = page.locator('[data-key="BTC/regtest/block-poller"]');
  await row.getByRole("button").click();
  const token = page.getByLabel("Admin token");
  assert.equal(await token.inputValue(), "");
  await token.fill("wrong");
  await page.keyboard.press("Enter");
  await page.getByText("That is not the token").waitFor();
  await token.fill(readFileSync(tokenFile, "utf8"));
  await page.keyboard.press("Enter");
  await row.getByText("1 restart · killed on request").waitFor();
  await row.getByText("running").waitFor();
  assert.equal(await page.evaluate(() => localStorage.length + sessionStorage.length + document.cookie.length), 0);
});

onPage("markup from the chain or the address bar stays text", async (page) => {
  await search(page, "xchain");
  assert.equal(await page.locator("#results .description").textContent(), description);
  await page.locator("#actions").getByText(description).first().waitFor({ state: "attached" });
  await page.goto(`${address}#${new URLSearchParams({ q: description })}`);
  await page.getByText("Nothing found").waitFor();
  assert.equal(await page.locator("#results h2 bdi").textContent(), description);
  assert.equal(await page.locator("main :is(img, b, script)").count(), 0);
  assert.notEqual(await page.title(), "run");
});

onPage("an address leads to its transactions", async (page) => {
  await search(page, ` ${recipient} `);
  await page.locator("#results").getByRole("heading", { name: "Address" }).waitFor();
  await search(page, "1");
  await page.locator("#results tr", { hasText: "ISSUE" }).locator("a:has(.mono)").click();
  await page.locator("#results").getByText(`ISSUE|0|XCHAIN|1000|1000|0|${description}|1000`).waitFor();
});

onPage("it fits a phone, follows its dark mode, and says when the node is gone", async (page) => {
  await search(page, "XCHAIN");
  await page.locator("#results .description").waitFor();
  await page.locator("#actions td").first().waitFor();
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
  const red = () => page.evaluate(() => Number(getComputedStyle(document.body).backgroundColor.match(/\d+/)));
  assert.ok((await red()) < 64);
  await page.getByRole("button", { name: "Switch between light and dark" }).click();
  assert.ok((await red()) > 192);
  await page.context().setOffline(true);
  await page.getByText("The node does not answer").waitFor();
  await page.context().setOffline(false);
  await page.getByText("The node does not answer").waitFor({ state: "hidden" });
}, { viewport: { width: 360, height: 740 }, colorScheme: "dark" });
