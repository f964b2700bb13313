import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { checkout, project } from "./support/cli.mjs";
import { APIS, startEndpoint } from "./support/endpoint.mjs";
import { CASES, DOCUMENT, harmfulWriter, scriptedModel } from "./support/model.mjs";

const SET = ".loadbearing/cases/AGENTS.md.json";

async function setUp(t, { document = DOCUMENT, overrides, confirmed = true, git = false } = {}) {
  const endpoint = await startEndpoint({ reply: scriptedModel(overrides) });
  t.after(() => endpoint.close());
  const p = project(
    t,
    { "AGENTS.md": document, ...(confirmed && { [SET]: JSON.stringify(CASES) }) },
    { git },
  );
  if (confirmed) assert.equal((await p.run(["confirm", "AGENTS.md", "--yes"])).code, 0);
  const distill = (...flags) => p.run(["distill", "AGENTS.md", ...endpoint.flags(), ...flags]);
  return { endpoint, p, distill };
}

for (const api of APIS) {
  test(`cases, confirm, distill, review, apply and undo over ${api}`, async (t) => {
    const { endpoint, p } = await setUp(t, { confirmed: false });
    const drafted = await p.run(["cases", "AGENTS.md", ...endpoint.flags(api)]);
    assert.match(drafted.stdout, /5 cases in .* cover 4 of 4 sections/);
    assert.equal((await p.run(["confirm", "AGENTS.md", "--yes"])).code, 0);

    const run = await p.run(["distill", "AGENTS.md", "--json", ...endpoint.flags(api)]);
    assert.equal(run.code, 0, run.stderr);
    assert.match(run.stderr, /^Estimate: at most \d+ model calls/);
    const { report, proposal_id, markdown_path } = run.json;
    assert.equal(report.verdict, "PASS");
    const headings = [
      "Size Delta",
      "Transfer Set",
      "Per-Case Equivalence Verdicts",
      "Distribution-Shift Caveat",
    ];
    for (const heading of headings) assert.ok(p.read(markdown_path).includes(`\n## ${heading}\n`), heading);
    assert.equal(p.read("AGENTS.md"), DOCUMENT);

    const calls = endpoint.calls();
    const again = await p.run(["distill", "AGENTS.md", "--json", ...endpoint.flags(api)]);
    assert.deepEqual([again.json.proposal_id, endpoint.calls()], [proposal_id, calls]);

    assert.match((await p.run(["review", proposal_id])).stdout, /once a dairy/);
    assert.equal((await p.run(["apply", proposal_id])).code, 0);
    assert.equal(p.read("AGENTS.md"), report.candidate.text);
    assert.ok(!p.read("AGENTS.md").includes("dairy") && p.read("AGENTS.md").includes("3 degrees"));
    assert.equal((await p.run(["undo", proposal_id])).code, 0);
    assert.equal(p.read("AGENTS.md"), DOCUMENT);
  });
}

test("an unconfirmed, edited or thin set makes no call", async (t) => {
  const { endpoint, p, distill } = await setUp(t);
  const signed = p.readJson(SET);
  const [first, ...rest] = signed.cases;
  const sets = [
    [CASES, /not confirmed/],
    [
      { ...signed, cases: [{ ...first, input: "Another job." }, ...rest] },
      /changed after they were confirmed/,
    ],
    [{ ...signed, cases: rest }, /at least 5 cases.*only 4/],
    [{ ...signed, cases: signed.cases.map((one) => ({ ...one, type: "happy" })) }, /no edge or adversarial/],
  ];
  for (const [set, message] of sets) {
    p.write(SET, JSON.stringify(set));
    const run = await distill();
    assert.deepEqual([run.code, endpoint.calls()], [1, 0]);
    assert.match(run.stderr, message);
  }
  assert.equal((await p.run(["confirm", "AGENTS.md", "--yes"])).code, 1);
});

test("drafting keeps the cases that exist, and confirming needs a yes", async (t) => {
  const { endpoint, p } = await setUp(t);
  const draft = (...flags) => p.run(["cases", "AGENTS.md", "--json", ...endpoint.flags(), ...flags]);
  assert.deepEqual([(await draft()).json.confirmed, endpoint.calls()], [true, 0]);

  p.write("AGENTS.md", `${DOCUMENT}\n## Grafting\n\n- Seal each cut with wax.\n`);
  const { json } = await draft("--gaps");
  assert.deepEqual([json.set.cases.length, json.confirmed, json.coverage_percent], [6, false, 100]);
  assert.equal((await p.run(["confirm", "AGENTS.md"])).code, 2);
  assert.equal(p.readJson(SET).user_confirmed, false);
});

test("a terminal is walked through the cases before the run", async (t) => {
  const { endpoint, p } = await setUp(t, { confirmed: false });
  const run = p.start(["distill", "AGENTS.md", ...endpoint.flags()], { tty: true });
  await run.waitFor(/Do these cases define the behaviour to keep\?/);
  assert.equal(endpoint.calls("runner"), 0);
  run.type("y\n");
  assert.match((await run.done).stdout, /PASS/);
});

test("a lost rule is a FAIL with exit 3 and no proposal", async (t) => {
  const { distill } = await setUp(t, { overrides: { writer: harmfulWriter } });
  const { code, json } = await distill("--json");
  assert.deepEqual([code, json.report.verdict, json.proposal_id], [3, "FAIL", null]);
  assert.match(json.report.rounds[0].outcome, /Record the variety in full/);
});

test("a run that stops at a gate says so in its verdict", async (t) => {
  const gate = "question | Which scale? | STOPPED (no scripted answer)";
  const runner = (...prompt) => ({ ...JSON.parse(scriptedModel()("runner", ...prompt)), gates_hit: [gate] });
  const { p, distill } = await setUp(t, { overrides: { runner } });
  const markdown = p.read((await distill("--json")).json.markdown_path);
  assert.match(
    markdown,
    /PASS \(gate-truncated\)[\s\S]*## Gate-Truncated Coverage[\s\S]*Which scale\?.*NOT MEASURED/,
  );
});

test("the encoding and line endings survive distill and apply", async (t) => {
  const encode = (text) => Buffer.from(`\ufeff${text.replaceAll("\n", "\r\n")}`, "utf16le");
  const { p, distill } = await setUp(t, { document: encode(DOCUMENT) });
  const { proposal_id } = (await distill("--json")).json;
  assert.equal((await p.run(["apply", proposal_id])).code, 0);
  const expected = DOCUMENT.replace(/\n\n(Crates have|The cold room was|Most of|The trees).*/g, "");
  assert.deepEqual(readFileSync(p.path("AGENTS.md")), encode(expected));
});

test("--extract applies and undoes the file and its reference together", async (t) => {
  const { p, distill } = await setUp(t);
  const { proposal_id, report } = (await distill("--extract", "--json")).json;
  assert.deepEqual(report.trial.cases[3].attempts[0].run.files_read, [".agents/references/moved.md"]);
  assert.equal((await p.run(["apply", proposal_id])).code, 0);
  assert.ok(p.read("AGENTS.md").endsWith("## Pruning\n\nFor this, read `.agents/references/moved.md`.\n"));
  assert.ok(p.read(".agents/references/moved.md").endsWith(DOCUMENT.slice(DOCUMENT.indexOf("## Pruning"))));
  await p.run(["undo", proposal_id]);
  assert.deepEqual([p.read("AGENTS.md"), p.exists(".agents/references/moved.md")], [DOCUMENT, false]);
});

test("--target shows what the guard permits before any round is paid for", async (t) => {
  const { endpoint, distill } = await setUp(t, {
    document: `${DOCUMENT}\n## Grafting\n\n- Seal each cut with wax.\n`,
  });
  const { stderr } = await distill("--target", "95%", "--rounds", "0");
  assert.match(stderr, /permits dropping \d+%[\s\S]*95% is out of reach[\s\S]*unlock most in:\s+Grafting/);
  assert.deepEqual([endpoint.calls("writer"), endpoint.calls("runner")], [0, 5]);
  assert.match((await distill("--target", "33%")).stdout, /meets the target of 33%/);
  assert.equal((await distill("--target", "a third")).code, 2);
});

test("--client codex leads with the rules that a smaller file brings back", async (t) => {
  const padding = `${"The barn is old and the yard is wide. ".repeat(900).trim()}\n\n`;
  const document = `${DOCUMENT.replace("The trees at", `${padding}The trees at`)}\n## Grafting\n\n- Seal each cut with wax.\n`;
  const { endpoint, p, distill } = await setUp(t, { document });
  const { report, markdown_path } = (await distill("--client", "codex", "--json")).json;
  assert.ok(!endpoint.requests[0].system.includes("Seal each cut"));
  assert.deepEqual(report.client.cut_sections, ["Pruning", "Grafting"]);
  assert.deepEqual(report.client.brought_back, ["Seal each cut with wax."]);
  assert.match(p.read(markdown_path).split("## Size Delta")[0], /Seal each cut with wax/);
});

const AGENT = `
  import { appendFileSync, existsSync, readFileSync } from "node:fs";
  if (existsSync("log.txt")) process.exit(9);
  const task = readFileSync(0, "utf8");
  const section = readFileSync("AGENTS.md", "utf8").split("## ").find((text) => task.includes(text.split("\\n")[0]));
  console.log(["Done.", ...section.match(/^- .*/gm)].join("\\n"));
  appendFileSync("log.txt", "worked\\n");
`;

test("--agent runs each case in its own copy, and its diff joins the transcript", async (t) => {
  const { endpoint, p, distill } = await setUp(t, { git: true });
  p.write("agent.mjs", AGENT);
  const run = await distill("--agent", "node agent.mjs", "--json");
  assert.match(run.stderr, /not a sandbox/);
  const { verdict, executed, baseline } = run.json.report;
  assert.deepEqual([verdict, executed, endpoint.calls("runner")], ["PASS", true, 0]);
  assert.match(baseline.cases[0].self_report.output_produced, /Weigh each crate[\s\S]*\+worked/);
  assert.deepEqual([p.exists("log.txt"), readdirSync(p.tmp)], [false, []]);
});

test("an agent that fails, hangs or does nothing is an error and never a pass", async (t) => {
  const { p, distill } = await setUp(t, { git: true });
  const faults = [
    [["--agent", "echo broken >&2; exit 4"], /exited with 4: broken/],
    [["--agent", "sleep 30", "--agent-timeout", "1"], /limit of 1 s/],
    [["--agent", "true"], /printed nothing and changed nothing/],
  ];
  for (const [flags, message] of faults) {
    const run = await distill(...flags);
    assert.deepEqual([run.code, run.stdout, readdirSync(p.tmp)], [1, "", []]);
    assert.match(run.stderr, message);
  }
});

test("calibrate reports false alarms and catches", async (t) => {
  const writer = (_system, user) => ({
    copies: [...user.matchAll(/^(P\d+): \w+\nPassage: (.*)/gm)].map(([, id, find]) => ({
      id,
      edits: [{ find, replace: "Do otherwise." }],
    })),
  });
  const { endpoint, p } = await setUp(t, { overrides: { writer } });
  const { stdout } = await p.run(["calibrate", "AGENTS.md", "--plants", "2", ...endpoint.flags()]);
  assert.match(
    stdout,
    /0 false alarms in 5 comparisons\n.*removed .* 2 of 2 copies.*\n.*reversed .* 2 of 2 copies/,
  );
});

test("the demo replays with no endpoint, into the working folder, and its report verifies", async (t) => {
  const p = project(t, { "docs/notes.txt": "" }, { git: true });
  const run = await p.run(["demo", "--json"], { cwd: "docs" });
  assert.equal(run.code, 0, run.stderr);
  const { report, markdown_path, json_path } = run.json;
  assert.equal(report.original.text, readFileSync(join(checkout, "core/src/demo/document.md"), "utf8"));
  assert.match(p.read(join("docs", markdown_path)), /\*\*Verdict:\*\* PASS[\s\S]*recording/i);
  assert.equal((await p.run(["verify", join("docs", json_path)])).code, 0);
});
