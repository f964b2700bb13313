// The package, installed outside the checkout. The builds that this starts come from the build cache.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import * as vite from "vite";
import { findChromium } from "../scripts/lib/chromium.mjs";
import { checkout } from "./support/cli.mjs";
import { startEndpoint } from "./support/endpoint.mjs";
import { exec, install, serveFolder, sourceRepository } from "./support/install.mjs";
import { DOCUMENT, scriptedModel } from "./support/model.mjs";

const example = (path) => join(checkout, "examples", path);
const tool = (name) => join(checkout, "node_modules/.bin", name);

/** The same few lines run in each environment. */
const usePackage = (specifier, baseUrl) => `
  import { check, confirmCases, deriveCases, distill } from "${specifier}";
  async function work() {
    const text = ${JSON.stringify(DOCUMENT)};
    const model = { baseUrl: "${baseUrl}", name: "scripted" };
    const refused = await check(null).catch((error) => error.kind);
    const cases = await confirmCases(text, await deriveCases(text, { model }));
    const { report } = await distill(text, { model, cases });
    return [refused, (await check("Hello.")).size.characters, report.verdict].join(" ");
  }
  const result = work().catch(String);`;
const EXPECTED = "usage 6 PASS";
const SHOW = "result.then((text) => { document.querySelector('output').textContent = text; });";
const SHOW_WORKER = `
  const worker = new Worker(new URL("./worker.js", import.meta.url), { type: "module" });
  const result = new Promise((resolve) => { worker.onmessage = ({ data }) => resolve(data); });
  ${SHOW}`;

function writePages(app, folder, source) {
  const page = (script) => `<!doctype html><output></output><script type="module">${script}</script>`;
  app.write(`${folder}/index.html`, page(source + SHOW));
  app.write(`${folder}/worker.html`, page(SHOW_WORKER));
  app.write(`${folder}/worker.js`, `${source} result.then((text) => postMessage(text));`);
}

async function commandsWork(t, app, endpoint) {
  const succeed = async (...args) => {
    const result = await app.run(args);
    assert.equal(result.code, 0, result.stderr);
    return result;
  };
  app.write("AGENTS.md", DOCUMENT);
  await t.test("check", async () => {
    assert.equal((await succeed("check", "--json")).json.files[0].size.characters, DOCUMENT.length);
  });
  await t.test("demo", async () => assert.match((await succeed("demo")).stdout, /PASS/));
  await t.test("distill", async () => {
    await succeed("cases", "AGENTS.md", ...endpoint.flags());
    await succeed("confirm", "AGENTS.md", "--yes");
    assert.equal(
      (await succeed("distill", "AGENTS.md", "--json", ...endpoint.flags())).json.report.verdict,
      "PASS",
    );
  });
}

test("installed outside the checkout", async (t) => {
  const source = await sourceRepository(t);
  const endpoint = await startEndpoint({ reply: scriptedModel() });
  t.after(() => endpoint.close());
  const args = ["--disable-gpu", "--disable-quic", "--disable-background-networking"];
  const browser = await chromium.launch({ executablePath: await findChromium(), args });
  t.after(() => browser.close());
  const visit = async (url) => {
    const page = await browser.newPage();
    page.setDefaultTimeout(120_000);
    await page.goto(url);
    return page;
  };
  const pagesWork = async (url) => {
    for (const name of ["index.html", "worker.html"]) {
      assert.equal(
        await (await visit(url + name)).locator("output:not(:empty)").textContent(),
        EXPECTED,
        name,
      );
    }
  };
  const uiWorks = async (app) => {
    const [url] = await app.start(["ui", "--port", "0"]).waitFor(/http:\S+/);
    await (await visit(url)).getByRole("heading", { level: 1 }).first().waitFor();
  };

  await t.test("from a git URL", async (t) => {
    const app = await install(t, `git+${pathToFileURL(source.root)}`, { builds: true });
    await commandsWork(t, app, endpoint);
    await t.test("ui", () => uiWorks(app));
  });

  await t.test("from a tarball, with no Rust", async (t) => {
    const [{ filename }] = JSON.parse((await exec(source.root, "npm", ["pack", "--json"])).stdout);
    const tarball = source.path(filename);
    const app = await install(t, tarball);
    await commandsWork(t, app, endpoint);
    await t.test("ui", () => uiWorks(app));

    await t.test("publint is clean", () => exec(app.root, tool("publint"), ["run", "--strict", tarball]));
    await t.test("attw is clean", () => exec(app.root, tool("attw"), [tarball]));

    await t.test("the types hold no `any`, and catch mistakes", async () => {
      const declared = app.read("node_modules/loadbearing/pkg/dist/index.d.ts");
      assert.doesNotMatch(declared.replace(/\/\*[\s\S]*?\*\/|"[^"\n]*"/g, ""), /\b(any|bigint)\b/);
      app.write(
        "typed.ts",
        `import { check, distill } from "loadbearing";
        export const line: number | undefined = (await check("")).findings[0]?.line;
        // @ts-expect-error: the cases are missing
        await distill("", { model: async ({ user }) => user });`,
      );
      await exec(app.root, tool("tsc"), ["--strict", "--noEmit", "--module", "nodenext", "typed.ts"]);
    });

    await t.test("imports in Node", async () => {
      app.write("main.js", `${usePackage("loadbearing", endpoint.url)} console.log(await result);`);
      assert.equal((await exec(app.root, "node", ["main.js"], app.env)).stdout, `${EXPECTED}\n`);
    });

    await t.test("is required from CommonJS", async () => {
      app.write(
        "main.cjs",
        'require("loadbearing").check("Hello.").then(({ size }) => console.log(size.lines));',
      );
      assert.equal((await exec(app.root, "node", ["main.cjs"], app.env)).stdout, "1\n");
    });

    await t.test("imports in a plain module script, and its Worker", async (t) => {
      writePages(app, "plain", usePackage("/node_modules/loadbearing/pkg/dist/browser.js", endpoint.url));
      await pagesWork(`${await serveFolder(t, app.root)}plain/`);
    });

    await t.test("imports in a Vite app, and its Worker, built and in development", async (t) => {
      writePages(app, ".", usePackage("loadbearing", endpoint.url));
      const config = { root: app.root, configFile: false, logLevel: "error" };
      const input = ["index.html", "worker.html"];
      await vite.build({ ...config, build: { rollupOptions: { input: input.map(app.path) } } });
      await pagesWork(await serveFolder(t, app.path("dist")));
      const server = { host: "127.0.0.1", port: 0 };
      const development = await vite.createServer({ ...config, server, optimizeDeps: { entries: input } });
      t.after(() => development.close());
      await pagesWork((await development.listen()).resolvedUrls.local[0]);
    });

    await t.test("the example page lists findings as the text changes", async (t) => {
      fs.cpSync(example("browser/index.html"), app.path("example.html"));
      const page = await visit(`${await serveFolder(t, app.root)}example.html`);
      await page.getByText("Line 1, bare-negation").waitFor();
      await page.getByLabel("Instructions").fill("Be brief");
      await page.getByText("About 2 tokens").waitFor();
      assert.equal(await page.getByRole("listitem").count(), 0);
    });

    await t.test("the example script prints a smaller file once the cases are approved", async () => {
      fs.cpSync(example("node/distill.mjs"), app.path("distill.mjs"));
      const answer = (input) =>
        app.run(["AGENTS.md", endpoint.url, "scripted"], { input, script: "distill.mjs" });
      const { code, stdout, stderr } = await answer("y\n");
      assert.equal(code, 0, stderr);
      assert.ok(stdout.includes("scale read") && stdout.length < DOCUMENT.length);
      assert.equal((await answer("n\n")).stdout, "");
    });

    await t.test("the example hook refuses a staged file that is over budget", () => {
      execFileSync("install", [example("pre-commit/pre-commit"), app.path(".git/hooks/pre-commit")]);
      app.write("docs/AGENTS.md", "Keep it short. ".repeat(1000));
      app.git("add", "docs");
      app.write("docs/AGENTS.md", "Keep it short.\n");
      assert.throws(() => app.git("commit", "--message=Long"), /docs\/AGENTS\.md.*2,?000/);
      app.git("add", "docs");
      app.git("commit", "--message=Short");
      app.git("commit", "--allow-empty", "--message=Nothing");
    });
  });
});
