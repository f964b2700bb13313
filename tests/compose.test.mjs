import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { compose, markRetention, retain } from "loadbearing";
import { checkout, project } from "./support/cli.mjs";
import { startEndpoint } from "./support/endpoint.mjs";

const RULES = `# Rules

## Git

- Never push to main.
- Run the tests before a push.

## History

This project began as a weekend script, and it grew for years before anyone wrote a test.
`;
const SHORTER = "# Rules\n\n## Git\n\n- Never push to main.\n- Test before pushing.\n";
const TARGET = ["AGENTS.md", "--consumer", "claude"];
const RULING = ["--attestor", "operator", "--accept", "C1,C2", "--attestation-text", "Drop C1 and C2."];
const STATE = ".loadbearing/renditions/AGENTS.md";

async function succeeds(running) {
  const result = await running;
  assert.equal(result.code, 0, result.stdout + result.stderr);
  return result;
}

async function staged(t, consumers = ["claude"], drop = true) {
  const p = project(t, { "AGENTS.md": RULES });
  await succeeds(p.run(["corpus", "import", "AGENTS.md"]));
  for (const consumer of consumers) {
    const target = ["AGENTS.md", "--consumer", consumer];
    await succeeds(
      p.run(["compose", ...target, "--setpoint", "medium", "--candidate", "-"], { input: SHORTER }),
    );
    if (drop)
      await succeeds(p.run(["compose", "map", ...target, "--mapped-by", "author", "--drop-rest", "Long."]));
  }
  return p;
}

/** Throws if a line is torn. */
const rows = (p, path) => p.read(`.loadbearing/${path}`).trimEnd().split("\n").map(JSON.parse);
const commits = (p) => rows(p, "ledger.jsonl").filter(({ event }) => event === "rendition_committed");

async function converse(running, answers) {
  // A question that never comes then fails with the output so far, instead of hanging.
  const deadline = setTimeout(() => running.child.kill("SIGKILL"), 60_000);
  running.done.then(() => clearTimeout(deadline));
  for (const [question, answer] of answers) {
    await running.waitFor(question);
    running.type(`${answer}\n`);
  }
  return running.done;
}

test("the commands of the guide take a file to an applied lite rendition", async (t) => {
  const guide = readFileSync(join(checkout, "docs/compose.md"), "utf8").split("Without a terminal")[0];
  const words = (line) => line.match(/"[^"]*"|\S+/g).map((word) => word.replaceAll('"', ""));
  const steps = [...guide.matchAll(/^ +loadbearing (.+)$/gm)].map(([, line]) => words(line));
  const [map, commit, apply] = steps.splice(-3);
  const p = project(t, { "AGENTS.md": RULES });
  for (const step of steps) await succeeds(p.run(step));
  await succeeds(
    converse(p.start(map, { tty: true }), [
      [/Your name/, "author"],
      [/weekend.*What became of it/s, "d"],
      [/Why is it dropped/, "Only history."],
    ]),
  );
  const { stdout } = await succeeds(
    converse(p.start(commit, { tty: true }), [
      [/C1 dropped.*Which do you give up/s, "all"],
      [/Your name/, "operator"],
      [/Your attestation/, "Nobody needs it."],
      [/does not name C1/, "That is C1."],
    ]),
  );
  assert.equal(p.read("AGENTS.md"), RULES);
  await succeeds(p.run([apply[0], stdout.match(/loadbearing apply (\S+)/)[1]]));
  assert.equal(p.read("AGENTS.md"), RULES.split("\n## History")[0]);
  assert.equal(commits(p)[0].attestation_text, "Nobody needs it.\nThat is C1.");
});

test("marking resumes, refuses a span that is not there, and takes a reviewer's verdict", async (t) => {
  const p = await staged(t, ["claude"], false);
  const map = () => p.start(["compose", "map", ...TARGET], { tty: true });
  const first = await converse(map(), [
    [/Your name/, "author"],
    [/before a push\..*Test before pushing.*What became of it/s, "k"],
    [/Where is it now/, "Absent words"],
    [/Not marked.*What became of it/s, "k"],
    [/Where is it now/, "1"],
    [/What became of it/, "m"],
    [/quit/, "q"],
  ]);
  assert.match(first.stdout, /1 passage left to mark/);
  await succeeds(
    converse(map(), [
      [/Your name.*\[author\]/, ""],
      [/What became of it/, "d"],
      [/Why is it dropped/, "Only history."],
      [/Is there a reviewer/, "h"],
      [/reviewer's name/, "reviewer"],
      [/act just as before/, "y"],
    ]),
  );
  const { code, json } = await p.run(["commit", ...TARGET, "--dry-run", "--json"]);
  const { extracted_by, awaiting, violations } = json.retention;
  assert.deepEqual([code, extracted_by, awaiting, violations.length], [3, "reviewer", ["C1"], 1]);
});

test("a refusal to stage exits 1 with its cause on stderr", async (t) => {
  const p = await staged(t, []);
  const { code, stdout, stderr } = await p.run(["compose", ...TARGET, "--setpoint", "lite"]);
  assert.deepEqual(
    [code, stdout, p.exists(STATE), p.exists(".loadbearing/config.toml")],
    [1, "", false, false],
  );
  assert.match(stderr, /over-budget.*--trim/s);
});

test("commits and additions at once leave the corpus and the ledger whole", async (t) => {
  const p = await staged(t, ["claude", "codex"]);
  const commit = (consumer) => p.run(["commit", "AGENTS.md", "--consumer", consumer, ...RULING]);
  const add = (text) => p.run(["corpus", "add", "AGENTS.md", "--section", "Git", "--text", text]);
  const before = p.read(".loadbearing/corpus/AGENTS.md.jsonl");
  const results = await Promise.all([
    commit("claude"),
    commit("claude"),
    commit("codex"),
    add("One."),
    add("Two."),
  ]);
  // The second commit for claude finds nothing left to accept.
  assert.deepEqual(results.map(({ code }) => code).sort(), [0, 0, 0, 0, 3]);
  assert.deepEqual(
    commits(p)
      .map(({ consumer }) => consumer)
      .sort(),
    ["claude", "codex"],
  );
  assert.ok(p.read(".loadbearing/corpus/AGENTS.md.jsonl").startsWith(before));
  assert.deepEqual(
    rows(p, "corpus/AGENTS.md.jsonl")
      .slice(-2)
      .map(({ text }) => text)
      .sort(),
    ["One.", "Two."],
  );
  assert.deepEqual([p.read(`${STATE}/claude.md`), p.read(`${STATE}/codex.md`)], [SHORTER, SHORTER]);
});

test("a commit killed midway is rolled back, and can be made again", {
  skip: process.platform === "win32",
}, async (t) => {
  const p = await staged(t);
  const state = () => [
    p.list(STATE),
    p.read(".loadbearing/ledger.jsonl"),
    p.read(".loadbearing/corpus/AGENTS.md.jsonl"),
  ];
  const before = state();
  p.write(
    "kill.cjs",
    `const fs = require("node:fs"), rename = fs.renameSync;
    fs.renameSync = (from, to) => {
      rename(from, to);
      if (to.endsWith(process.env.KILL_AFTER)) process.kill(process.pid, "SIGKILL");
    };`,
  );
  for (const KILL_AFTER of ["claude.md", "ledger.jsonl"]) {
    const env = { NODE_OPTIONS: "--require ./kill.cjs", KILL_AFTER };
    assert.equal((await p.run(["commit", ...TARGET, ...RULING], { env })).signal, "SIGKILL");
    assert.ok(p.exists(`${STATE}/claude.md`));
    await succeeds(p.run(["compose", "status", "AGENTS.md"]));
    assert.deepEqual(state(), before);
  }
  await succeeds(p.run(["commit", ...TARGET, ...RULING]));
  assert.equal(commits(p).length, 1);
});

test("retain names a lost block outside a project, and passes with a map and a ruling", async (t) => {
  const p = project(t, { "old.md": RULES, "new.md": SHORTER });
  const retain = (...flags) => p.run(["retain", "old.md", "new.md", ...flags]);
  const lost = await retain();
  assert.equal(lost.code, 3);
  assert.match(lost.stdout, /missing-retention-map\n {2}line 6: - Run the tests before a push\./);
  assert.equal((await succeeds(retain("--map"))).json.blocks.length, 3);
  assert.deepEqual(p.list("."), ["new.md", "old.md"]);
  await succeeds(retain("--map", "--mapped-by", "author", "--drop-rest", "Long."));
  await succeeds(retain("--retention-map", "retention-map.json", ...RULING.slice(2)));
  assert.deepEqual(p.list("."), ["new.md", "old.md", "retention-map.json"]);
});

test("retain saves a skeleton or an extracted map where it is told to, and replaces one only if asked", async (t) => {
  const p = project(t, { "old.md": "- Sign commits.\n- Rebase.\n", "new.md": "- Rebase.\n" });
  const replies = {
    extractor: { conditions: ["Sign commits."], non_binding: [] },
    writer: { conditions: [{ disposition: "dropped", span: "", reason: "It is gone." }] },
  };
  const endpoint = await startEndpoint({ reply: (role) => replies[role] });
  t.after(() => endpoint.close());
  const save = (file, ...flags) =>
    p.run(["retain", "old.md", "new.md", "--map", "--retention-map", file, ...flags]);
  assert.deepEqual((await succeeds(save("map.json"))).json, p.readJson("map.json"));
  const extract = ["--extract", ...endpoint.flags()];
  const refusals = [await save("map.json", ...extract), await save("old.md", "--restart", ...extract)];
  assert.deepEqual([...refusals.map(({ code }) => code), endpoint.calls()], [1, 1, 0]);
  await succeeds(save("map.json", "--restart", ...extract));
  const [{ quote, disposition }] = p.readJson("map.json").blocks[0].conditions;
  assert.deepEqual([quote, disposition], ["Sign commits.", "dropped"]);
});

test("retain reads git revisions from any folder", async (t) => {
  const p = project(t, { "app/AGENTS.md": RULES }, { git: true });
  p.write("app/AGENTS.md", RULES.replaceAll("\n", "\r\n"));
  await succeeds(p.run(["retain", "HEAD:app/AGENTS.md", "app/AGENTS.md"]));
  p.write("app/AGENTS.md", SHORTER);
  assert.equal((await p.run(["retain", "HEAD:./AGENTS.md", "AGENTS.md"], { cwd: "app" })).code, 3);
  const unknown = await p.run(["retain", "absent:AGENTS.md", "app/AGENTS.md"]);
  assert.deepEqual([unknown.code, /no revision "absent"/.test(unknown.stderr)], [1, true]);
});

test("the package composes, marks and gates texts", async () => {
  const options = { setpoint: "lite", invariants: ["Never push"] };
  const { text, total_bytes, budget } = await compose(RULES, options);
  assert.ok(text.includes("Never push") && total_bytes === text.length && total_bytes <= budget);
  await assert.rejects(compose(RULES, { ...options, candidate: "# Rules\n" }), {
    code: "invariant-violated",
  });
  assert.equal((await compose(RULES, { ...options, model: async () => ({ text: SHORTER }) })).text, SHORTER);

  const { blocks } = await markRetention(RULES, text);
  const drop = ({ id, unmarked }) =>
    unmarked.map(({ quote }) => ({ block: id, quote, choice: "dropped", reason: "Long." }));
  const { map, unmarked } = await markRetention(RULES, text, {
    mappedBy: "author",
    marks: blocks.flatMap(drop),
  });
  assert.equal(unmarked, 0);
  assert.equal((await retain(RULES, text, { map, attestationText: "Drop C1" })).passed, false);
  assert.equal((await retain(RULES, text, { map, attestationText: "Drop C1", accept: ["C1"] })).passed, true);
});
