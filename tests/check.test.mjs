import assert from "node:assert/strict";
import { readdirSync, readFileSync, symlinkSync } from "node:fs";
import { test } from "node:test";
import Ajv from "ajv";
import { check } from "loadbearing";
import { project } from "./support/cli.mjs";

const RULES = `# Harbour

- Don't shout on the radio.
- Never board alone, because nobody will hear you fall.
- Bail the dinghy as needed.
`;
const SKILL = "---\nname: knots\ndescription: Ties knots.\n---\n\nCoil the rope.\n";

const paths = (result) => result.json.files.map((file) => file.path);

test("the text report leads with the cost, then shows each span, why, and what to do", async (t) => {
  const { code, stdout } = await project(t, { "CLAUDE.md": RULES }).run(["check"]);
  assert.equal(code, 0);
  assert.equal(
    stdout,
    `Tokens loaded     always   on demand
  Claude Code         31           0

CLAUDE.md: about 31 tokens in 5 lines, loaded always

CLAUDE.md:3:3: bare-negation [convert] Leads with what not to do
  |
3 | - Don't shout on the radio.
  |   ^^^^^--------------------
  = why: No reason is attached, and a rewrite can keep the scope of "Don't shout on the radio".
  = help: Name the action to take, beside the prohibition or in its place.

CLAUDE.md:5:3: vague-pointer [confirm] Leaves a place, threshold or action unnamed
  |
5 | - Bail the dinghy as needed.
  |   ----------------^^^^^^^^^-
  = why: Only the author knows what "as needed" means here.
  = help: Name the file, the threshold or the action that you mean.

Checked 1 file: 1 to convert, 1 to confirm, 0 notices.
1 preserved (1 battle-scar, 0 in doubt); --show-preserved lists them.
\`loadbearing clarify FILE\` proposes rewrites and tests them.
`,
  );
});

test("the CLI and the library give the same findings, and check writes nothing", async (t) => {
  const p = project(t, { "AGENTS.md": RULES });
  const { json } = await p.run(["check", "AGENTS.md", "--json"]);
  assert.equal(json.version, 1);
  assert.deepEqual(json.files[0].size, { characters: 124, tokens_estimate: 31, lines: 5 });
  assert.deepEqual(
    json.files[0].findings.map(({ line, verdict, tier }) => [line, verdict, tier]),
    [
      [3, "convert", 3],
      [4, "preserve", 1],
      [5, "confirm", 4],
    ],
  );
  assert.deepEqual(await check(RULES), json.files[0]);
  assert.deepEqual((await check("@elsewhere.md")).notices, []);
  await assert.rejects(check("a\0b"), { kind: "input" });
  assert.deepEqual(p.list("."), ["AGENTS.md"]);
});

test("finds what clients load, honouring .gitignore and not repeating a linked file", async (t) => {
  const files = {
    ".gitignore": "build/\nCLAUDE.local.md\n",
    "AGENTS.md": RULES,
    "CLAUDE.local.md": RULES,
    "README.md": RULES,
    "build/AGENTS.md": RULES,
    "node_modules/x/AGENTS.md": RULES,
    ".claude/skills/knots/SKILL.md": SKILL,
    ".cursor/rules/all.mdc": "---\nalwaysApply: true\n---\nCoil the rope.\n",
    "web/.gitignore": "GEMINI.md\n!CLAUDE.local.md\n",
    "web/GEMINI.md": "Text.",
    "web/CLAUDE.local.md": "Text.",
  };
  const p = project(t, files, { git: true });
  symlinkSync("AGENTS.md", p.path("CLAUDE.md"));
  symlinkSync("..", p.path("web/loop"));
  const all = await p.run(["check", "--json"]);
  const claude = ["CLAUDE.md", ".claude/skills/knots/SKILL.md", "web/CLAUDE.local.md"];
  assert.deepEqual(paths(all).toSorted(), ["AGENTS.md", ".cursor/rules/all.mdc", ...claude].toSorted());
  assert.deepEqual(all.json.files[1].findings, []);
  assert.deepEqual(all.json.files[2].loads, [
    { client: "claude", tokens_always: 4, tokens_on_demand: 12, cut_sections: [] },
  ]);
  assert.deepEqual(paths(await p.run(["check", "--json", "--client", "claude"])), claude);
  assert.deepEqual(paths(await p.run(["check", "--json"], { cwd: "web" })), ["web/CLAUDE.local.md"]);
  assert.deepEqual(paths(await p.run(["check", "--json", "build", "README.md"])), [
    "README.md",
    "build/AGENTS.md",
  ]);
  assert.match((await p.run(["check", "../AGENTS.md"], { cwd: "web" })).stdout, /^\.\.\/AGENTS\.md:3:3:/m);
});

test("--client codex names the sections that the shared cap cuts", async (t) => {
  const p = project(t, {
    "AGENTS.md": "word ".repeat(6550),
    "web/AGENTS.md": `${RULES}\n## Tides\n\nRead them.\n`,
  });
  const { stdout } = await p.run(["check", "web/AGENTS.md", "--client", "codex"]);
  assert.match(
    stdout,
    /web\/AGENTS\.md:3: size-limit: .*32,750 go to AGENTS\.md.*the end of "Harbour", "Tides"/,
  );
  assert.match((await p.run(["check", "AGENTS.md", "--client", "gemini"])).stdout, /not-loaded: Gemini CLI/);
});

test("exit codes tell a tripped gate from an unreadable file and a misuse", async (t) => {
  const p = project(t, { "a.md": RULES, "scar.md": "Never print a password.", "binary.md": "\0\0\0\0" });
  for (const [args, code] of [
    [["a.md", "--max-tokens", "31"], 0],
    [["a.md", "--max-tokens", "30"], 3],
    [["a.md", "--deny", "ordering"], 0],
    [["a.md", "--deny", "ordering,vague-pointer"], 3],
    [["scar.md", "--deny", "bare-negation"], 0],
    [["a.md", "--deny", "typo"], 2],
    [["a.md", "--json", "--format", "sarif"], 2],
    [["a.md", "gone.md", "--max-tokens", "1"], 1],
  ]) {
    assert.equal((await p.run(["check", ...args])).code, code, args.join(" "));
  }
  const mixed = await p.run(["check", "binary.md", "a.md", "gone.md", "--json"]);
  assert.deepEqual([mixed.code, paths(mixed)], [1, ["a.md"]]);
  assert.match(mixed.stderr, /binary\.md.*\n.*gone\.md/);
});

test("SARIF validates against its schema, with every awkward input in it", async (t) => {
  const inputs = new URL("inputs/", import.meta.url);
  const names = readdirSync(inputs).filter((name) => name.endsWith(".md"));
  const files = Object.fromEntries(names.map((name) => [name, readFileSync(new URL(name, inputs))]));
  const p = project(t, { ...files, "a b#é.md": RULES });
  const flags = ["--format", "sarif", "--show-preserved", "--max-tokens", "90"];
  const { json: log } = await p.run(["check", "a b#é.md", "gone.md", ...names, ...flags]);

  // The OASIS schema, as published in @microsoft/jest-sarif.
  const { $schema, id, ...schema } = JSON.parse(
    readFileSync(new URL("fixtures/sarif-2.1.0.schema.json", import.meta.url)),
  );
  const formats = { uri: URL.canParse, "uri-reference": /^[\w\-.~/%:]+$/, "date-time": true };
  const validate = new Ajv({ strict: false, unicodeRegExp: false, formats }).compile(schema);
  assert.ok(validate(log), JSON.stringify(validate.errors));
  assert.ok(!validate({ ...log, runs: [{ ...log.runs[0], columnKind: "bytes" }] }));

  const [{ results, tool, invocations }] = log.runs;
  assert.ok(results.every(({ ruleId }) => tool.driver.rules.some((rule) => rule.id === ruleId)));
  assert.equal(invocations[0].executionSuccessful, false);
  assert.deepEqual(results[0].locations[0].physicalLocation, {
    artifactLocation: { uri: "a%20b%23%C3%A9.md" },
    region: { startLine: 3, startColumn: 3, endLine: 3, endColumn: 28 },
  });
});

test("GitHub annotations keep a file's name and text from becoming commands", async (t) => {
  const name = "a,b:c\n::error::.md";
  const p = project(t, { [name]: "Don't fill it to 100%0A\n::warning::full." });
  const { stdout } = await p.run([
    "check",
    name,
    "--format",
    "github",
    "--deny",
    "bare-negation",
    "--show-preserved",
  ]);
  assert.equal(stdout.trimEnd().split("\n").length, 1);
  assert.match(stdout, /^::\w+ file=a%2Cb%3Ac%0A%3A%3Aerror%3A%3A\.md,line=1,endLine=2,title=.*100%250A/);
});

test("explain lists every code and explains one", async (t) => {
  const p = project(t);
  assert.match((await p.run(["explain"])).stdout, /^size-limit +A client stops reading/m);
  assert.match((await p.run(["explain", "ordering"])).stdout, /^ordering: .*## Why.*## Example/s);
  const unknown = await p.run(["explain", "orderin"]);
  assert.equal(unknown.code, 2);
  assert.match(unknown.stderr, /Use one of: .*ordering/);
});

test("a flood of findings is counted in full and listed in part", async (t) => {
  const p = project(t, { "a.md": "Don't guess. ".repeat(1005) });
  const { stdout } = await p.run(["check", "a.md"]);
  assert.match(stdout, /904 more repeats follow.*a\.md: 5 more are not listed.*1005 to convert/s);
  assert.match((await p.run(["check", "a.md", "--format", "github"])).stdout, /5 more are not listed.*\n$/);
  assert.equal((await p.run(["check", "a.md", "--json"])).json.files[0].findings.length, 1005);
});

test("a result of several megabytes is printed whole, whatever the width of its characters", async (t) => {
  const titles = Array.from({ length: 20_000 }, (_, n) => `${n} ${"é⚓🚢".repeat(12)}`);
  const where = project(t, { "CLAUDE.md": titles.map((title) => `# ${title}\n`).join("") });
  const { json } = await where.run(["check", "--json"]);
  assert.deepEqual(
    json.files[0].sections.map(({ name }) => name),
    titles,
  );
});
