// Drives the built workbench in Chromium. A test fails if the page logs an error, or asks for
// anything but the site and the endpoints that the test allows.
import assert from "node:assert/strict";
import { mkdirSync, readFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { extname, join } from "node:path";
import { after } from "node:test";
import { chromium } from "playwright-core";
import { findChromium } from "../../scripts/lib/chromium.mjs";
import { dist } from "../../scripts/lib/system.mjs";

const SUB_PATH = "/tools/loadbearing/";
const TYPES = {
  ".html": "text/html",
  ".js": "text/javascript",
  ".css": "text/css",
  ".svg": "image/svg+xml",
  ".wasm": "application/wasm",
};
const QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"];
const DESKTOP = { width: 1280, height: 800 };
const PHONE = { width: 390, height: 800 };

export const siteFolder = join(dist, "site");

/** Serves the site under a sub-path, as a static host would, and starts a browser. */
export async function launch() {
  const server = createServer(async (request, response) => {
    const { pathname } = new URL(request.url, "http://localhost");
    const file =
      pathname.startsWith(SUB_PATH) && join(siteFolder, pathname.slice(SUB_PATH.length) || "index.html");
    const body = file && (await readFile(file).catch(() => undefined));
    response.writeHead(body ? 200 : 404, { "content-type": (body && TYPES[extname(file)]) || "text/plain" });
    response.end(body || "Not found");
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  const browser = await chromium.launch({ executablePath: await findChromium(), args: QUIET });
  return {
    browser,
    url: `http://127.0.0.1:${server.address().port}${SUB_PATH}`,
    async close() {
      await browser.close();
      server.close();
    },
  };
}

/**
 * Call it once at the top of a test file. It gives `open(t, options)`, which loads the workbench
 * in a new browser profile.
 *
 * - `route`: the fragment after `#/`.
 * - `files`: documents to open, by name.
 * - `endpoint`: a test endpoint to set and allow, with `api` as its wire format.
 * - `allow`: further URL prefixes that the page may request.
 * - `before`: a function to run in the page ahead of its own scripts.
 */
export function workbench() {
  let launched;
  after(async () => (await launched)?.close());
  return async function open(t, { route = "", files, endpoint, api, allow = [], before } = {}) {
    launched ??= launch();
    const { browser, url } = await launched;
    const context = await browser.newContext({
      viewport: DESKTOP,
      reducedMotion: "reduce",
      permissions: ["clipboard-read", "clipboard-write"],
    });
    context.setDefaultTimeout(Number(process.env.BROWSER_TIMEOUT_MS ?? 60_000));
    const faults = await watch(context, [url, ...(endpoint ? [new URL(endpoint.url).origin] : []), ...allow]);
    t.after(async () => {
      if (t.passed === false) {
        for (const page of context.pages())
          t.diagnostic(await page.locator("body").innerText().catch(String));
      }
      await context.close();
      assert.deepEqual(faults, []);
    });
    if (before) await context.addInitScript(before);
    const app = new Workbench(await context.newPage(), url);
    await app.load(files || endpoint ? "" : route);
    if (files) await app.openFiles(files);
    if (endpoint) await app.setEndpoint(endpoint.url, api);
    if (files || endpoint) await app.go(route || "write");
    return app;
  };
}

async function watch(context, allowed) {
  const faults = [];
  const foreign = (url) => /^(https?|wss?):/.test(url) && !allowed.some((prefix) => url.startsWith(prefix));
  await context.route(
    (url) => foreign(url.href),
    (route) => {
      faults.push(`foreign request: ${route.request().url()}`);
      return route.abort();
    },
  );
  context.on("weberror", (fault) => faults.push(`uncaught: ${fault.error().stack}`));
  context.on("console", (message) => {
    // The browser logs each request that an endpoint fails, which tests bring about on purpose.
    const fromEndpoint = allowed
      .slice(1)
      .some((prefix) => `${message.location().url} ${message.text()}`.includes(prefix));
    if (message.type() === "error" && !fromEndpoint) faults.push(`console: ${message.text()}`);
  });
  return faults;
}

/** Files for an `<input type=file>`, from contents by name. */
export function uploads(files) {
  return Object.entries(files).map(([name, content]) => ({
    name,
    mimeType: "text/plain",
    buffer: Buffer.from(content),
  }));
}

export class Workbench {
  constructor(page, url) {
    this.page = page;
    this.url = url;
    /** The screen on show. Screens visited earlier stay in the page, hidden. */
    this.screen = page.locator(".screen:not([hidden])");
  }

  async load(route = "") {
    await this.page.goto(`${this.url}#/${route}`);
    await this.screen.waitFor();
  }

  async go(route) {
    await this.page.evaluate(async (fragment) => {
      if (location.hash === fragment) return;
      const changed = new Promise((resolve) => addEventListener("hashchange", resolve, { once: true }));
      location.hash = fragment;
      await changed;
    }, `#/${route}`);
  }

  async secondTab(route) {
    const tab = new Workbench(await this.page.context().newPage(), this.url);
    await tab.load(route);
    return tab;
  }

  button(name) {
    return this.screen.getByRole("button", { name, exact: true });
  }

  link(name) {
    return this.screen.getByRole("link", { name, exact: true });
  }

  field(label) {
    return this.screen.getByRole("textbox", { name: label, exact: true });
  }

  select(label) {
    return this.screen.getByRole("combobox", { name: label, exact: true });
  }

  /** Waits for text on the screen. */
  sees(text) {
    return this.screen.getByText(text).filter({ visible: true }).first().waitFor();
  }

  async openFiles(files) {
    await this.go("write");
    await this.page.getByLabel(/^Open( a file)?$/).setInputFiles(uploads(files));
    await this.page.locator(".documents [aria-current]", { hasText: Object.keys(files).at(-1) }).waitFor();
  }

  async setEndpoint(url, api = "openai") {
    await this.go("endpoint");
    await this.select("Wire format").selectOption(api);
    await this.field("Base URL").fill(url);
    await this.field("Model").fill("scripted");
  }

  /** Puts files anywhere in the project, `.loadbearing/` included, by path. */
  async write(files) {
    const entries = Object.entries(files).map(([path, content]) => [path, [...Buffer.from(content)]]);
    await this.page.evaluate(async (entries) => {
      const { projectWrite } = await import("./bridge.js");
      for (const [path, bytes] of entries) projectWrite(path, Uint8Array.from(bytes));
    }, entries);
  }

  /** The text of a project file, or undefined. */
  read(path) {
    return this.page.evaluate(async (path) => {
      const bytes = (await import("./bridge.js")).projectRead(path);
      return bytes && new TextDecoder().decode(bytes);
    }, path);
  }

  /** Clicks, and gives the name and bytes of the file that the browser saves. */
  async download(locator) {
    const [saved] = await Promise.all([this.page.waitForEvent("download"), locator.click()]);
    return { name: saved.suggestedFilename(), bytes: readFileSync(await saved.path()) };
  }

  /**
   * Checks the screen in light, in dark and at 390 px: axe finds nothing serious, and nothing
   * scrolls sideways. With SCREENSHOTS set to a folder, saves a picture of each.
   */
  async audit(name) {
    const { page } = this;
    await page.evaluate(readFileSync(createRequire(import.meta.url).resolve("axe-core/axe.min.js"), "utf8"));
    for (const [variant, colorScheme, viewport] of [
      ["dark", "dark", DESKTOP],
      ["390", "light", PHONE],
      ["light", "light", DESKTOP],
    ]) {
      await page.emulateMedia({ colorScheme });
      await page.setViewportSize(viewport);
      if (process.env.SCREENSHOTS) {
        mkdirSync(process.env.SCREENSHOTS, { recursive: true });
        await page.screenshot({
          path: join(process.env.SCREENSHOTS, `${name}-${variant}.png`),
          fullPage: true,
        });
      }
      const { violations } = await page.evaluate(() =>
        axe.run({ iframes: false, resultTypes: ["violations"] }),
      );
      const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
      const found = serious.flatMap(({ id, nodes }) =>
        nodes.map((node) => `${id}: ${node.html.slice(0, 200)}`),
      );
      assert.deepEqual(found, [], `${name}, ${variant}`);
      const width = await page.evaluate(() => document.documentElement.scrollWidth);
      assert.ok(width <= viewport.width, `${name}, ${variant}: the page is ${width} px wide`);
    }
  }
}
