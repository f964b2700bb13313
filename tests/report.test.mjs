import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { findChromium } from "../scripts/lib/chromium.mjs";
import { gatedProject } from "./support/gated.mjs";
import { DOCUMENT } from "./support/model.mjs";

const HOSTILE = "<img src=http://127.0.0.1:1/a onerror=alert(1)></pre><script>alert(2)</script>";

test("verify passes each of the three files, fits a file, and names a changed part", async (t) => {
  const here = await gatedProject(t);
  const saved = (await here.ask(["distill", "AGENTS.md", "--json"])).json;
  for (const path of [saved.json_path, saved.html_path, saved.markdown_path]) {
    assert.match(
      (await here.run(["verify", path, "AGENTS.md"])).stdout,
      /^Verified.*AGENTS.md is its original/,
    );
  }
  here.write("other.md", "Other.\n");
  assert.equal((await here.run(["verify", saved.json_path, "other.md"])).code, 3);
  assert.equal((await here.run(["verify", "other.md"])).code, 1);

  here.write("changed.json", here.read(saved.json_path).replace("I do the job.", "I do the jog."));
  const { code, stdout } = await here.run(["verify", "changed.json"]);
  assert.equal(code, 3);
  assert.match(stdout, /the original's reply for case T1/);
});

test("each kind of report is inert, accessible, and fits a phone", async (t) => {
  const text = DOCUMENT.replace("in full.", `in full, not as ${HOSTILE}`);
  const files = { "AGENTS.md": text, "new.md": text.replace("at 3", "at 9") };
  const here = await gatedProject(t, { files });
  const saved = {
    distill: (await here.ask(["distill", "AGENTS.md", "--json", "--price-in", "3", "--price-out", "15"]))
      .json,
    compare: (await here.ask(["compare", "AGENTS.md", "new.md", "--json"])).json.reports[0],
    map: (await here.ask(["map", "AGENTS.md", "--json"])).json,
  };
  const browser = await chromium.launch({ executablePath: await findChromium(), args: ["--disable-gpu"] });
  t.after(() => browser.close());
  const page = await browser.newPage();
  const faults = [];
  page.on("request", (request) => request.url().startsWith("file:") || faults.push(request.url()));
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  const axe = readFileSync(createRequire(import.meta.url).resolve("axe-core/axe.min.js"), "utf8");

  for (const [kind, { html_path }] of Object.entries(saved)) {
    await page.goto(pathToFileURL(here.path(html_path)).href);
    assert.equal(await page.locator("script, img, a").count(), 0);
    assert.ok((await page.locator("main").textContent()).includes(HOSTILE));
    await page.evaluate(axe);
    for (const [colorScheme, width] of [
      ["light", 1200],
      ["dark", 390],
    ]) {
      await page.emulateMedia({ colorScheme });
      await page.setViewportSize({ width, height: 800 });
      const folder = process.env.SCREENSHOTS;
      if (folder)
        await page.screenshot({ path: join(folder, `report-${kind}-${colorScheme}.png`), fullPage: true });
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), width);
      const { violations } = await page.evaluate(() => globalThis.axe.run());
      const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
      assert.deepEqual(
        serious.map(({ id, nodes }) => `${id}: ${nodes[0].html}`),
        [],
        `${kind}, ${colorScheme}`,
      );
    }
  }
  assert.deepEqual(faults, []);
});
