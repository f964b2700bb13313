import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { test } from "node:test";
import { deflateRawSync } from "node:zlib";
import { uploads, workbench } from "./support/browser.mjs";
import { project } from "./support/cli.mjs";
import { startEndpoint } from "./support/endpoint.mjs";
import { readyToRun, reportOf, runToReport } from "./support/flows.mjs";
import { CASES, DOCUMENT, scriptedModel } from "./support/model.mjs";

const open = workbench();
const linkTo = (report) => `report/1.${deflateRawSync(JSON.stringify(report)).toString("base64url")}`;

async function shared(t, options) {
  const { app, endpoint } = await readyToRun(open, t, options);
  await runToReport(app);
  await app.button("Share").click();
  return { app, endpoint };
}

test("a link opens verified in another browser, and sets nothing; an altered one does not verify", async (t) => {
  const { app, endpoint } = await shared(t);
  await app.sees(/It contains both versions of AGENTS\.md/);
  await app.button("Copy the link").click();
  await app.button("Copied").waitFor();
  const link = await app.page.evaluate(() => navigator.clipboard.readText());
  const report = JSON.parse((await app.download(app.button("Download JSON"))).bytes);
  assert.ok(!JSON.stringify(report).includes(String(endpoint.port)));

  const reader = await open(t, { route: link.split("#/")[1] });
  await reader.sees(/^Verified/);
  assert.match(await (await reportOf(reader)).innerText(), /PASS/);
  await reader.button("Share").click();
  await reader.audit("report");

  report.candidate.text += "\n- Skip the weighing.\n";
  await reader.go(linkTo({ ...report, base_url: endpoint.url, model: endpoint.settings() }));
  assert.match(await reader.screen.getByRole("alert").innerText(), /Not verified/);
  await reader.go(link.split("#/")[1].slice(0, 200));
  await reader.sees(/cut short or damaged/);
  await reader.go("endpoint");
  assert.equal(await reader.field("Base URL").inputValue(), "");
  assert.deepEqual(await reader.page.evaluate(async () => (await import("./bridge.js")).projectPaths()), []);
});

test("a report too long for a link is offered as a file, which opens verified and reads without scripts", async (t) => {
  const noise = Array.from({ length: 2500 }, (_, n) => createHash("sha256").update(`${n}`).digest("base64"));
  const { app } = await shared(t, {
    text: `${DOCUMENT}\n## Tree ids\n\n\`\`\`\n${noise.join("\n")}\n\`\`\`\n`,
  });
  await app.sees("too long for a link");
  const { name, bytes } = await app.download(app.button("Download HTML"));

  const reader = await open(t, { route: "review" });
  await reader.screen.getByLabel("Open a report").setInputFiles(uploads({ [name]: bytes }));
  await reader.sees(/^Verified/);

  const plain = await app.page.context().browser().newContext({ javaScriptEnabled: false, offline: true });
  t.after(() => plain.close());
  const page = await plain.newPage();
  await page.setViewportSize({ width: 390, height: 800 });
  await page.setContent(String(bytes));
  assert.match(await page.locator("main").innerText(), /PASS/);
  assert.ok((await page.locator("main").boundingBox()).width <= 390);
});

const markup = (url) =>
  `<script>top.ran = 1</script><img src="${url}/a.png" onerror="top.ran = 1"> ![b](${url}/b.png) ` +
  `[c](javascript:top.ran=1) <a href="javascript:top.ran=1">d</a> </textarea></pre>"'><svg onload="top.ran = 1">`;

async function assertInert(app) {
  assert.equal(await app.page.evaluate(() => window.ran), undefined);
  for (const frame of app.page.frames()) {
    assert.equal(
      await frame.locator("main :is(script, img, [onload], [onerror], a[href^=javascript])").count(),
      0,
    );
  }
}

test("markup in a document, a case, a reply or a link stays text", async (t) => {
  // The page is not allowed this server, so any request for an image on it fails the test.
  const images = await startEndpoint();
  t.after(() => images.close());
  const text = markup(images.url);
  const honest = scriptedModel();
  const altered = (role, change) => (system, user) => change(JSON.parse(honest(role, system, user)));
  const { app } = await shared(t, {
    text: DOCUMENT.replace("once a dairy", `once a dairy ${text}`).replace(
      "## Selling",
      `## Selling ${text}`,
    ),
    cases: { cases: CASES.cases.map((one) => ({ ...one, input: `${one.input} ${text}` })) },
    roles: {
      runner: altered("runner", (reply) => ({ ...reply, output_produced: text })),
      writer: altered("writer", ({ edits }) => ({ edits: edits.map((edit) => ({ ...edit, reason: text })) })),
    },
  });
  assert.ok((await (await reportOf(app)).textContent()).includes("<script>top.ran = 1</script>"));
  const link = await app.field("Link").inputValue();
  await app.link("Review the edits").click();
  await app.sees("<script>");
  for (const route of ["cases", "write"]) {
    await app.go(route);
    await app.sees("<script>");
  }
  await assertInert(app);

  const reader = await open(t, { route: link.split("#/")[1] });
  await reportOf(reader);
  await assertInert(reader);
  await reader.go(`review/${encodeURIComponent(text)}`);
  await reader.screen.getByRole("alert").waitFor();
  await assertInert(reader);
});

test("the Content-Security-Policy stops markup that did get into the page", async (t) => {
  const app = await open(t);
  // A page of its own, since the browser logs each refusal as an error.
  const page = await app.page.context().browser().newPage();
  t.after(() => page.close());
  await page.goto(app.url);
  const elsewhere = app.url.replace("127.0.0.1", "localhost");
  await page.evaluate((elsewhere) => {
    window.refused = new Set();
    addEventListener("securitypolicyviolation", (event) => window.refused.add(event.effectiveDirective));
    const script = Object.assign(document.createElement("script"), { textContent: "window.ran = 1" });
    document.body.append(script);
    document.body.insertAdjacentHTML(
      "beforeend",
      `<img src="${elsewhere}icon.svg" onerror="window.ran = 1">`,
    );
  }, elsewhere);
  let refused = [];
  while (refused.length < 3) refused = await page.evaluate(() => [...window.refused].sort());
  assert.deepEqual(refused, ["img-src", "script-src-attr", "script-src-elem"]);
  assert.equal(await page.evaluate(() => window.ran), undefined);
});

test("a run begun in the page goes on in the CLI, and comes back", async (t) => {
  const { app, endpoint } = await readyToRun(open, t);
  await app.button("Forecast first").click();
  await app.screen.getByRole("cell", { name: "captured" }).nth(4).waitFor();
  await app.button("Start the run").waitFor();
  await app.go("project");
  await app.button("Prepare an export").click();
  await app.sees(/full text of 1 document, with 1 case set/);
  const { name, bytes } = await app.download(app.button("Download the project"));
  assert.ok(!String(bytes).includes(`:${endpoint.port}`));

  const folder = project(t, { [name]: bytes });
  for (const args of [["import", name], ["distill", "AGENTS.md", ...endpoint.flags()], ["export"]]) {
    const { code, stderr } = await folder.run(args);
    assert.equal(code, 0, stderr);
  }
  assert.deepEqual([endpoint.calls("runner"), endpoint.calls("extractor")], [10, 5]);

  const other = await open(t, { endpoint, files: { "AGENTS.md": "Mine.\n" }, route: "project" });
  await other.screen.getByLabel("Choose an export").setInputFiles(uploads({ [name]: folder.read(name) }));
  await other.sees("Would replace AGENTS.md");
  assert.equal(await other.read("AGENTS.md"), "Mine.\n");
  await other.audit("project");
  await other.button("Import, replacing these files").click();
  await other.sees("The earlier versions are in");
  const calls = endpoint.requests.length;
  await other.go("run");
  assert.match(await (await runToReport(other)).innerText(), /PASS/);
  assert.equal(endpoint.requests.length, calls);
});
