import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { compare, confirmCases, map, verify } from "loadbearing";
import { checkout, cliPath } from "./support/cli.mjs";
import { gatedProject, STORED_CASES } from "./support/gated.mjs";
import { CASES, DOCUMENT, scriptedModel } from "./support/model.mjs";

const RULE = "- Keep the cold room at 3 degrees.\n";
const IMPORTING = { "AGENTS.md": DOCUMENT.replace(RULE, "@docs/cold.md\n\n"), "docs/cold.md": RULE };
const AGAINST_HEAD = ["compare", "HEAD:AGENTS.md", "AGENTS.md"];

test("a change cannot weaken its own test, and passes once accepted", async (t) => {
  const here = await gatedProject(t, { git: true });
  here.write("AGENTS.md", DOCUMENT.replace(RULE, ""));
  const weakened = CASES.cases.map((one) => ({ ...one, input: one.input.replace("Storage", "Selling") }));
  here.write(STORED_CASES, JSON.stringify({ cases: weakened }));
  await here.run(["confirm", "AGENTS.md", "--yes"]);

  const failed = await here.ask(AGAINST_HEAD);
  assert.equal(failed.code, 3, failed.stderr);
  const [, id] = failed.stdout.match(/(c-\w+) +removed +tested, lost +Keep the cold room/);
  const calls = here.endpoint.calls();
  const accepted = await here.ask([...AGAINST_HEAD, "--accept", id, "--json"]);
  assert.deepEqual([accepted.code, accepted.json.verdict, here.endpoint.calls()], [0, "PASS", calls]);
  assert.equal((await here.run(["verify", accepted.json.reports[0].html_path])).code, 0);
});

test("imports and symlinks are read from each side's revision, from any folder", async (t) => {
  const here = await gatedProject(t, { files: IMPORTING, git: true });
  fs.symlinkSync("AGENTS.md", here.path("CLAUDE.md"));
  here.git("add", "--all");
  here.git("commit", "--quiet", "--message=Link");
  here.write("docs/cold.md", RULE.replace("3", "9"));
  const args = ["compare", "HEAD:../CLAUDE.md", "../CLAUDE.md", "--cases", `../${STORED_CASES}`, "--json"];
  const { code, json, stderr } = await here.ask(args, { cwd: "docs" });
  assert.equal(code, 3, stderr);
  const [{ before, after }] = json.reports[0].report.comparison.changes;
  assert.deepEqual([before, after], ["Keep the cold room at 3 degrees.", "Keep the cold room at 9 degrees."]);
});

test("an agent's copy of the repository holds that side's imports", async (t) => {
  const here = await gatedProject(t, { files: IMPORTING, git: true });
  here.write("docs/cold.md", RULE.replace("3", "9"));
  const { json } = await here.ask([
    ...AGAINST_HEAD,
    "--agent",
    "cat docs/cold.md",
    "--rigor",
    "basic",
    "--json",
  ]);
  assert.deepEqual([json.verdict, json.reports[0].report.executed], ["FAIL", true]);
});

test("an untested change is inconclusive until cases drafted from the diff are confirmed", async (t) => {
  const drafted = { type: "edge", input: "Help with Grafting.", exercises_sections: ["Grafting"] };
  const here = await gatedProject(t, { git: true, roles: { deriver: () => ({ cases: [drafted] }) } });
  here.write("AGENTS.md", `${DOCUMENT}\n## Grafting\n\n- Seal each graft with wax.\n`);
  assert.match((await here.ask(AGAINST_HEAD)).stdout, /^INCONCLUSIVE[\s\S]*added +untested +Seal each/);
  assert.match((await here.ask(["cases", "AGENTS.md", "--diff", "HEAD:AGENTS.md"])).stdout, /Added 1 case/);
  assert.match((await here.ask(AGAINST_HEAD)).stdout, /^INCONCLUSIVE[\s\S]*Left out 1 case/);
  await here.run(["confirm", "AGENTS.md", "--yes"]);
  assert.match((await here.ask(AGAINST_HEAD)).stdout, /^PASS[\s\S]*added +tested +Seal each/);
});

test("each further --model is a runner with its own column", async (t) => {
  const here = await gatedProject(t, { git: true });
  const { stdout } = await here.ask([...AGAINST_HEAD, "--model", "first", "--format", "github"]);
  assert.match(stdout, /\| Case \| first \| scripted \|[\s\S]*\| Verdict \| PASS \| PASS \|/);
  const models = (role) => [
    ...new Set(here.endpoint.requests.filter((c) => c.role === role).map((c) => c.model)),
  ];
  assert.deepEqual([models("runner"), models("judge")], [["first", "scripted"], ["first"]]);
});

test("a bad side is named before any call", async (t) => {
  const here = await gatedProject(t, { git: true });
  const faults = { "nope:AGENTS.md": /no revision "nope"/, "HEAD:gone.md": /HEAD: gone.md does not exist/ };
  for (const [old, message] of Object.entries(faults)) {
    const { code, stderr } = await here.ask(["compare", old, "AGENTS.md"]);
    assert.equal(code, 1);
    assert.match(stderr, message);
  }
  assert.equal(here.endpoint.calls(), 0);
});

test("the example workflow's script skips, fails on an import, and reads accept lines", async (t) => {
  const here = await gatedProject(t, { files: IMPORTING, git: true });
  const workflow = fs.readFileSync(join(checkout, "examples/github-workflow.yml"), "utf8");
  const script = workflow.match(/run: \|\n([\s\S]*?)\n\n/)[1].replace("npx --no loadbearing", 'node "$CLI"');
  const summary = join(here.tmp, "summary.md");
  const step = async (env) => {
    fs.writeFileSync(summary, "");
    const all = { ...here.env, CLI: cliPath, FILE: "AGENTS.md", GITHUB_STEP_SUMMARY: summary, ...env };
    const run = promisify(execFile)("bash", ["-e", "-c", script], { cwd: here.root, env: all });
    const { code = 0 } = await run.catch((failure) => failure);
    return { code, text: fs.readFileSync(summary, "utf8") };
  };
  assert.match((await step({})).text, /nothing was run/);

  here.write("docs/cold.md", "The room is cold.\n");
  here.git("commit", "--quiet", "--all", "--message=Drop a rule");
  const model = { LOADBEARING_BASE_URL: here.endpoint.url, LOADBEARING_MODEL: "scripted" };
  const failed = await step(model);
  assert.equal(failed.code, 3);
  const DESCRIPTION = `Why.\r\nLoadbearing-Accept: AGENTS.md ${failed.text.match(/c-\w{8}/)[0]}\r\n`;
  assert.equal((await step({ ...model, DESCRIPTION })).code, 0);
});

test("map labels every block and counts its runner calls", async (t) => {
  const here = await gatedProject(t);
  const { code, stdout } = await here.ask(["map", "AGENTS.md"]);
  assert.equal(code, 0);
  assert.match(stdout, /load-bearing +- Keep the cold room/);
  assert.match(stdout, /no effect seen +The cold room was once/);
  assert.match(stdout, new RegExp(`^${here.endpoint.calls("runner")} runner calls`, "m"));
  assert.equal((await here.run(["verify", stdout.match(/Report: (\S+)/)[1]])).code, 0);
  assert.match((await here.run(["review"])).stdout, /no proposals/);
});

test("the package compares, maps and verifies texts", async () => {
  const reply = scriptedModel();
  const model = async ({ role, system, user }) => reply(role, system, user);
  const options = { model, cases: await confirmCases(DOCUMENT, CASES) };
  const { report, html } = await compare(DOCUMENT, DOCUMENT.replace(RULE, ""), options);
  assert.equal(report.verdict, "FAIL");
  assert.deepEqual([(await verify(report)).verified, (await verify(html)).verified], [true, true]);
  assert.equal((await verify({ ...report, verdict: "PASS" })).verified, false);
  const { blocks } = (await map(DOCUMENT, options)).report.map;
  assert.equal(blocks.filter(({ label }) => label === "load-bearing").length, 6);
});
