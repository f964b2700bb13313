import assert from "node:assert/strict";
import { symlinkSync } from "node:fs";
import { test } from "node:test";
import { evolve } from "loadbearing";
import { project } from "./support/cli.mjs";
import { startEndpoint } from "./support/endpoint.mjs";
import { BETTER, CASES, evolveReply, RULE, RULES } from "./support/evolve.mjs";

const OUTCOMES = ".loadbearing/outcomes.jsonl";
const FILES = {
  "AGENTS.md": RULES,
  "cases.json": JSON.stringify(CASES),
  "new.md": RULES.replace(RULE, BETTER),
};

async function setUp(t, options) {
  const endpoint = await startEndpoint({ reply: evolveReply, ...options });
  t.after(() => endpoint.close());
  return { endpoint, p: project(t, FILES, { git: true }) };
}

function record(p, build, signal, ...more) {
  const what = ["--build", build, "--signal", signal, "--role", "author"];
  return p.run(["evolve", "record", "AGENTS.md", ...what, ...more]);
}

test("from one outcome to a tracked change, with drafted cases", async (t) => {
  const { p, endpoint } = await setUp(t);
  await record(p, "pr-1", "violation", "--block", "Check your work", "--quote", "Committed a broken build.");
  const early = await p.run(["evolve", ...endpoint.flags()]);
  assert.match(early.stdout, /insufficient_holdout.*cases AGENTS.md --expect/);

  const drafted = await p.run(["cases", "AGENTS.md", "--expect", ...endpoint.flags()]);
  assert.match(drafted.stdout, /holdout.*Verifies the change/s, drafted.stderr);
  assert.ok(endpoint.requests[0].user.includes(RULE), "the new cases aim at the failing rule");
  assert.match((await p.run(["evolve", ...endpoint.flags()])).stdout, /cases_unconfirmed/);
  assert.equal(endpoint.calls(), 1);

  assert.equal((await p.run(["confirm", "AGENTS.md", "--yes"])).code, 0);
  const run = await p.run(["evolve", "--json", ...endpoint.flags("anthropic")]);
  const [{ id, file }] = run.json.rewrite.accepted;
  assert.match(file, /^\.loadbearing\/proposals\/\d{8}T\d{6}Z\/01-AGENTS-md\.md$/);
  assert.match(p.read(file), /Committed a broken build/);
  assert.equal(p.read("AGENTS.md"), RULES);

  assert.equal((await p.run(["apply", id])).code, 0);
  assert.equal(p.read("AGENTS.md"), FILES["new.md"]);
  const base = p.git("rev-parse", "HEAD").trim();
  p.git("commit", "--allow-empty", "-m", `Mention ${id}`);
  p.git("commit", "--all", "-m", `Name the check\n\nLoadbearing-Evolution: ${id}`);
  await record(p, "pr-2", "honored", "--block", "make verify");
  const { json } = await p.run(["evolve", "track", id, "--json"]);
  assert.deepEqual(
    [
      json.verdict,
      json.before.negative_builds,
      json.after.builds,
      json.apply_base_commit,
      json.applying_commit,
    ],
    ["insufficient", 1, 1, base, p.git("rev-parse", "HEAD").trim()],
  );
});

test("parallel records lose no line", async (t) => {
  const p = project(t, FILES);
  const builds = Array.from({ length: 24 }, (_, index) => `build-${index}`);
  const runs = await Promise.all(
    builds.map((build) => record(p, build, "honored", "--quote", "x".repeat(9000))),
  );
  assert.deepEqual(new Set(runs.map(({ code, stderr }) => `${code}${stderr}`)), new Set(["0"]));
  const { json } = await p.run(["evolve", "scores", "--json"]);
  const counted = json.scores[0].contributing_builds.map((build) => build.archive_id);
  assert.deepEqual([counted, json.malformed], [builds.toSorted(), []]);
});

test("a file that another process creates while its path is resolved is no error", async (t) => {
  const rival = `const fs = require("node:fs");
    const real = fs.realpathSync.native;
    fs.realpathSync.native = (path) => {
      try {
        return real(path);
      } finally {
        if (path.endsWith("outcomes.jsonl")) fs.appendFileSync(path, "");
      }
    };`;
  const p = project(t, { ...FILES, "rival.cjs": rival, ".loadbearing/.gitignore": "" });
  const what = ["--build", "pr-1", "--signal", "honored", "--role", "author"];
  const env = { NODE_OPTIONS: "--require ./rival.cjs" };
  const run = await p.run(["evolve", "record", "AGENTS.md", ...what], { env });
  assert.equal(run.code, 0, run.stderr);
  assert.match(p.read(OUTCOMES), /pr-1/);
});

test("a bad record is refused, and writes nothing", async (t) => {
  const p = project(t, FILES);
  for (const [more, message] of [
    [["--block", "no such words"], /No single block/],
    [["--at", "last week"], /not a time/],
    [["--at", "2999-01-01"], /in the future/],
  ]) {
    const { code, stderr } = await record(p, "b", "violation", ...more);
    assert.equal(code, 1);
    assert.match(stderr, message);
  }
  assert.equal((await p.run(["evolve", "record", "AGENTS.md", "--build", "b"])).code, 2);
  assert.equal(p.exists(OUTCOMES), false);
});

test("a link shares its target's evidence, and a reinforce needs no model", async (t) => {
  const p = project(t, FILES);
  symlinkSync("AGENTS.md", p.path("CLAUDE.md"));
  for (const build of ["a", "b", "c"]) await record(p, build, "honored", "--block", "imperative");
  p.write(OUTCOMES, p.read(OUTCOMES).replace("AGENTS.md", "CLAUDE.md"));
  const { code, stdout } = await p.run(["evolve"]);
  assert.equal(code, 0);
  assert.match(
    stdout,
    /### Evolution Pass Results.*### Retire\/Reinforce Pass Results.*Reinforces emitted: 1/s,
  );
});

test("evaluate exits 0 on a win and 3 on a rejection", async (t) => {
  const { p, endpoint } = await setUp(t);
  const evaluate = (candidate) =>
    p.run([
      "evolve",
      "evaluate",
      "AGENTS.md",
      "--candidate",
      candidate,
      "--cases",
      "cases.json",
      ...endpoint.flags(),
    ]);
  p.write("flagged.md", `---\narchived: true\n---\n${RULES}`);
  const flagged = await evaluate("flagged.md");
  assert.deepEqual([flagged.code, endpoint.calls()], [3, 0]);
  assert.match(flagged.stdout, /frontmatter_modified.*archived/);
  p.write("idle.md", RULES.replace("appropriate", "needed"));
  assert.deepEqual([(await evaluate("idle.md")).code, (await evaluate("new.md")).code], [3, 0]);
});

test("a timeout makes no proposal, and fails evaluate", async (t) => {
  const { p, endpoint } = await setUp(t, {
    fault: ({ user }) => (user.includes("Task 5") ? "hang" : undefined),
  });
  const flags = ["--cases", "cases.json", "--timeout", "2", "--retries", "0", ...endpoint.flags()];
  await record(p, "pr-1", "violation", "--block", "Check your work");
  const run = await p.run(["evolve", ...flags]);
  assert.deepEqual([run.code, p.exists(".loadbearing/proposals")], [0, false]);
  assert.match(run.stdout, /evaluation_failed.*timed out/);
  assert.equal((await p.run(["evolve", "evaluate", "AGENTS.md", "--candidate", "new.md", ...flags])).code, 1);
});

test("an endpoint that refuses the key or is not there fails the run", async (t) => {
  const { p, endpoint } = await setUp(t, { key: "the-right-key" });
  await record(p, "pr-1", "violation", "--block", "Check your work");
  for (const build of ["a", "b", "c"]) await record(p, build, "honored", "--block", "imperative");
  const run = () => p.run(["evolve", "--cases", "cases.json", "--retries", "0", ...endpoint.flags()]);
  const refused = await run();
  assert.equal(refused.code, 1);
  assert.match(refused.stderr, /answered 401.*\nProposed without a call: evolve-/);
  await endpoint.close();
  const absent = await run();
  assert.equal(absent.code, 1);
  assert.match(absent.stderr, /Could not connect/);
});

test("the package remembers a rejected candidate in its state", async () => {
  const idle = "- Check your work as needed.";
  const roles = [];
  const model = async ({ role, system, user }) => {
    roles.push(role);
    return role === "writer" ? { reason: "It is vague.", text: idle } : evolveReply(role, system, user);
  };
  const outcomes = [await evolve.record(RULES, { build: "1", signal: "violation", block: RULE })];
  const options = { cases: CASES, model, state: new Map() };
  const remembered = async () =>
    (await evolve(RULES, { ...options, outcomes })).rewrite.not_accepted[0].result.remembered;
  assert.equal(await remembered(), false);
  roles.length = 0;
  assert.equal(await remembered(), true);
  assert.equal((await evolve.evaluate(RULES, RULES.replace(RULE, idle), options)).remembered, true);
  assert.deepEqual(roles, ["writer"]);
  await assert.rejects(evolve(RULES, { ...options, outcomes, state: {} }), /`state` must be a Map/);
});

test("the package has the same functions", async (t) => {
  const model = async ({ role, system, user }) => evolveReply(role, system, user);
  const outcomes = [
    await evolve.record(RULES, { build: "1", signal: "violation", block: "Check your work" }),
  ];
  assert.equal((await evolve.scores(RULES, { outcomes })).scores[0].net_score, -0.7);
  assert.equal((await evolve.targets(RULES, { outcomes })).targets[0].excerpt, RULE);
  assert.equal((await evolve.evaluate(RULES, FILES["new.md"], { cases: CASES, model })).wins, 5);
  const { proposals } = await evolve(RULES, { outcomes, cases: CASES, model });
  assert.equal(proposals[0].files[0].after, FILES["new.md"]);
  assert.match(proposals[0].markdown, /^holdout_candidate: 5$/m);
  await assert.rejects(evolve.scores(RULES, { outcome: [] }), { kind: "usage" });

  const { p, endpoint } = await setUp(t);
  p.write(OUTCOMES, JSON.stringify(outcomes[0]));
  const [{ id }] = (await p.run(["evolve", "--json", "--cases", "cases.json", ...endpoint.flags()])).json
    .rewrite.accepted;
  const { record: applied } = (await p.run(["apply", id, "--json"])).json;
  const tracked = await evolve.track(FILES["new.md"], { id, outcomes, applied: [applied] });
  assert.deepEqual([tracked.verdict, tracked.before.builds], ["insufficient", 1]);
});
