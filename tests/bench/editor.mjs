// The workbench: how much its first load weighs, and how soon it answers a key.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { launch, siteFolder, Workbench } from "../support/browser.mjs";

const TYPED = "Don't merge before the checks pass. Put new fixtures in the appropriate folder. ".repeat(3);
const KEY_INTERVAL_MS = 60;

/** A guide in which about one sentence in three is a finding, and no rule repeats. */
function guide(bytes) {
  let text = "# Guide\n\n";
  for (let part = 1; text.length < bytes; part++) {
    text += `## Service ${part}

Service ${part} reads its settings from \`config/service-${part}.toml\` and writes its logs to standard
error. It was split from the main program so that it could be released on its own schedule.

- Run \`make test-${part}\` before you open a pull request, and paste the last line of its output.
- Don't add a dependency to service ${part}.
- Never rename queue ${part} in place. We lost a day of messages that way, because consumers cache the name.
- Put new handlers of service ${part} in the appropriate module.
- Keep each function of service ${part} short enough to read without scrolling.

| Setting | Meaning |
|---|---|
| \`retries_${part}\` | How often a failed message is tried again |

\`\`\`sh
make run-${part} PORT=${8000 + part}
\`\`\`

`;
  }
  return text;
}

async function firstLoad(page, url) {
  const files = new Set();
  const note = (request) => files.add(request.url().split("#")[0].slice(url.length) || "index.html");
  page.on("request", note);
  const app = new Workbench(page, url);
  await app.load();
  await app.openFiles({ "first.md": guide(1000) });
  await app.screen.locator(".finding").first().waitFor();
  page.off("request", note);
  const bytes = [...files].map((file) => gzipSync(readFileSync(join(siteFolder, file))).length);
  return { app, kilobytes: bytes.reduce((sum, size) => sum + size) / 1000 };
}

/** In the page: from each key press to the last change under `selector` that it set off. */
function watchKeys(selector) {
  const keys = [];
  window.keys = keys;
  addEventListener("keydown", (event) => keys.push({ pressed: event.timeStamp }), { capture: true });
  new MutationObserver(() => {
    const key = keys.at(-1);
    if (!key || key.drawn) return;
    key.delay = performance.now() - key.pressed;
    requestAnimationFrame(() => Object.assign(key, { drawn: true }));
  }).observe(document.querySelector(selector), { subtree: true, characterData: true, childList: true });
}

async function typeInto(app, name, text, selector) {
  await app.openFiles({ [name]: text });
  await app.field("Document").press("ArrowDown");
  await app.page.waitForTimeout(1000);
  await app.page.evaluate(watchKeys, selector);
  await app.page.keyboard.type(TYPED, { delay: KEY_INTERVAL_MS });
  // A key that had no effect before the next counts as the slowest of all.
  const delays = (await app.page.evaluate(() => window.keys)).map(({ delay }) => delay ?? Infinity);
  delays.sort((a, b) => a - b);
  return { median: delays[delays.length >> 1], p95: delays[Math.floor(delays.length * 0.95)] };
}

export default async function (bench) {
  const { browser, url, close } = await launch();
  bench.after(close);
  const { app, kilobytes } = await firstLoad(await browser.newPage(), url);
  bench.row({ work: "Workbench: first load, gzipped", value: kilobytes, unit: "KB", atMost: 800 });
  const engine = gzipSync(readFileSync(join(siteFolder, "loadbearing.wasm"))).length / 1000;
  bench.row({ work: "Workbench: engine, fetched by the first command, gzipped", value: engine, unit: "KB" });

  // The panel changes last, after the underlines.
  const small = await typeInto(app, "AGENTS.md", guide(45_000), ".panel");
  bench.row({ work: "Key to findings, 45 KB, median", value: small.median });
  bench.row({ work: "Key to findings, 45 KB, 95th percentile", value: small.p95, atMost: 16 });
  const large = await typeInto(app, "CLAUDE.md", guide(450_000), ".cm-content");
  bench.row({ work: "Key to text, 450 KB, median", value: large.median });
  bench.row({ work: "Key to text, 450 KB, 95th percentile", value: large.p95, atMost: 32 });
}
