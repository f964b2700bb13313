import assert from "node:assert/strict";
import * as fs from "node:fs";
import { basename, join } from "node:path";
import { test } from "node:test";
import { evolve, learn } from "loadbearing";
import sqlite from "node-sqlite3-wasm";
import { project } from "./support/cli.mjs";
import { startEndpoint } from "./support/endpoint.mjs";
import { RULE, reply } from "./support/learn-model.mjs";
import { INSTRUCTIONS, layOut } from "./support/learn-project.mjs";
import { jsonl, plainRecords, storeRun } from "./support/transcripts.mjs";

const WITH_RULE = INSTRUCTIONS.replace("cents.\n", `cents.\n${RULE}\n`);

async function setUp(t) {
  const p = project(t, {}, { git: true });
  const [files, endpoint] = [layOut(p.root, p.home), await startEndpoint({ reply })];
  t.after(() => endpoint.close());
  return { p, files, endpoint };
}

function runIn(cwd, id, daysAgo = 1, text = "hello") {
  return { id, cwd, startedMs: Date.now() - daysAgo * 86_400_000, steps: [{ user: text }, { user: "bye" }] };
}

const scan = async (p, args = [], env) =>
  (await p.run(["learn", "scan", "--json", ...args], { env })).json.transcripts.map(({ id }) => id).sort();

test("learns from five clients, tests the edits, and remembers a rejection", async (t) => {
  const { p, endpoint } = await setUp(t);
  const first = await p.run(["learn", "--json", ...endpoint.flags()]);
  assert.equal(first.code, 0, first.stderr);
  const [{ evidence, proposal }] = first.json.files;
  assert.deepEqual([evidence.analysed, evidence.gaps[0].transcripts, evidence.uncorroborated], [12, 3, 1]);
  assert.equal(p.read("AGENTS.md"), INSTRUCTIONS);
  assert.doesNotMatch(p.git("status", "--porcelain", "--untracked-files=all"), /private|proposals|journal/);

  const { id } = proposal.summary;
  const unsigned = await p.run(["learn", "test", id, ...endpoint.flags()]);
  assert.deepEqual([unsigned.code, endpoint.calls("runner")], [2, 0]);
  assert.match(unsigned.stdout, /\[e1\.1\] Add a field/);
  const declined = p.start(["learn", "test", id, ...endpoint.flags()], { tty: true });
  await declined.waitFor(/Run these cases\?/);
  declined.type("n\n");
  const { code, stdout } = await declined.done;
  assert.deepEqual([code, /Cancelled/.test(stdout), endpoint.calls("runner")], [1, true, 0]);
  const asked = p.start(["learn", "test", id, ...endpoint.flags()], { tty: true });
  await asked.waitFor(/Run these cases\?/);
  asked.type("y\n");
  assert.match((await asked.done).stdout, /\[e1\] helped[\s\S]*\[e2\] no change/);
  assert.equal((await p.run(["learn", "test", id, "-y", ...endpoint.flags()])).code, 0);
  assert.match((await p.run(["review", id])).stdout, /client is generated \[helped\]/);

  assert.equal((await p.run(["apply", id, "--accept", "e1", "--reject", "e2"])).code, 0);
  assert.equal(p.read("AGENTS.md"), WITH_RULE);
  const again = await p.run(["learn", "AGENTS.md", ...endpoint.flags()]);
  assert.match(again.stdout, /Rejected before.*Stop resetting[\s\S]*Nothing to propose/);
  assert.match((await p.run(["learn", "status"])).stdout, /3 runs[\s\S]*1 rejected edit/);
});

test("a dry run needs no endpoint, writes nothing, and prints what is then sent", async (t) => {
  const { p, endpoint } = await setUp(t);
  const secret = "Q7z".repeat(12);
  storeRun(p.home, "claude", runIn(p.root, "keyed", 1, `use ${"ghp"}_${secret}`));
  const dry = await p.run(["learn", "--dry-run"]);
  assert.deepEqual([dry.code, p.exists(".loadbearing"), fs.readdirSync(p.tmp)], [0, false, []]);
  assert.ok(dry.stdout.includes("use [redacted]") && !dry.stdout.includes(secret));
  await p.run(["learn", ...endpoint.flags()]);
  const analyses = endpoint.requests.filter(({ user }) => user.startsWith("<<<trace"));
  assert.equal(analyses.length, 13);
  for (const { system, user } of analyses) assert.ok(dry.stdout.includes(`${system}\n--- user\n${user}`));
});

test("named transcripts of which none can be read are an error", async (t) => {
  const p = project(t, {
    "AGENTS.md": "Be brief.\n",
    "bad/newer.jsonl": '{"transcript":2}\n',
    "bad/prose.jsonl": "Dear diary\n",
    "bad/roles.jsonl": '{"role":"narrator","text":"Once."}\n',
    "short.jsonl": '{"role":"user","text":"Hello."}\n',
  });
  for (const from of ["bad/newer.jsonl", "bad/prose.jsonl", "bad/roles.jsonl", "bad"]) {
    const { code, stderr } = await p.run(["learn", "--from", from]);
    assert.deepEqual([code, /No transcript could be read/.test(stderr)], [1, true], from);
  }
  assert.equal((await p.run(["learn", "scan", "--from", "bad/newer.jsonl"])).code, 1);
  assert.equal((await p.run(["learn", "--from", "bad", "--from", "short.jsonl"])).code, 0);
});

test("finds runs by worktree, clone, age and client folder", async (t) => {
  const p = project(t, { "AGENTS.md": "Be brief.\n" }, { git: true });
  const [tree, clone, other, moved] = ["tree", "clone", "other", "moved"].map((name) => join(p.home, name));
  p.git("remote", "add", "origin", "git@example.com:team/shop.git");
  p.git("worktree", "add", "--quiet", tree);
  p.git("init", "--quiet", clone);
  p.git("-C", clone, "remote", "add", "upstream", "https://example.com/team/shop");
  fs.mkdirSync(other);
  for (const [id, cwd] of Object.entries({ here: p.root, tree, clone, other, gone: "/gone/project" })) {
    storeRun(p.home, "codex", runIn(cwd, id));
  }
  storeRun(p.home, "opencode", runIn(p.root, "old", 40));
  storeRun(moved, "codex", runIn(p.root, "moved"));

  assert.deepEqual(await scan(p), ["clone", "gone", "here", "tree"]);
  assert.deepEqual(await scan(p, ["--strict"]), ["clone", "here", "tree"]);
  assert.deepEqual(await scan(p, ["--since", "6w", "--client", "opencode"]), ["old"]);
  assert.deepEqual(await scan(p, [], { CODEX_HOME: join(moved, ".codex") }), ["moved"]);
  assert.deepEqual(await scan(p, ["--from", moved]), ["moved"]);
  assert.equal((await p.run(["learn", "scan", "--since", "soon"])).code, 2);
  assert.match((await p.run(["learn", "scan", "--from", "missing"])).stderr, /missing does not exist/);
});

test("reads an opencode 2 database through its unmerged log, and leaves it untouched", async (t) => {
  const p = project(t, { "AGENTS.md": "Be brief.\n" });
  const live = storeRun(p.home, "opencode", runIn(p.root, "ses", 1, "left over from version 1"));
  const database = new sqlite.Database(live);
  t.after(() => database.close());
  database.exec(`PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL;
    CREATE TABLE session_v2 AS SELECT * FROM session;
    CREATE TABLE session_message (id TEXT PRIMARY KEY, session_id TEXT, type TEXT, seq INTEGER, data TEXT);
    INSERT INTO session_message VALUES ('b', 'ses', 'user', 1, '{"text":"first"}'), ('c', 'ses', 'user', 2, '{"te'),
      ('a', 'ses', 'user', 3, '{"text":"second"}');`);
  fs.writeFileSync(live.replace(".db", "-broken.db"), "This is no database, though it is named like one.");
  const before = [fs.readFileSync(live), fs.readFileSync(`${live}-wal`)];
  const { json } = await p.run(["learn", "--dry-run", "--json"]);
  assert.match(json.prompts[0].user, /\[1\] user: first\n\[2\] user: second\n/);
  assert.deepEqual([json.counts.torn_lines, json.counts.unreadable], [1, 1]);
  assert.deepEqual([fs.readFileSync(live), fs.readFileSync(`${live}-wal`)], before);
});

test("a user-level file learns from another project's runs", async (t) => {
  const { p, endpoint } = await setUp(t);
  const file = join(p.home, ".codex/AGENTS.md");
  fs.writeFileSync(file, INSTRUCTIONS);
  const elsewhere = project(t);
  const env = { HOME: p.home, USERPROFILE: p.home };
  const { stdout } = await elsewhere.run(["learn", "--user", ...endpoint.flags()], { env });
  const [, id] = stdout.match(/loadbearing review (\S+)/);
  const applied = await elsewhere.run(["apply", id, "--accept", "e1", "--allow", file], { env });
  assert.equal(applied.code, 0, applied.stderr);
  assert.equal(fs.readFileSync(file, "utf8"), WITH_RULE);
});

test("the package learns, tests and decides on texts", async (t) => {
  const { files } = await setUp(t);
  const entries = files
    .filter((file) => !file.endsWith(".db"))
    .map((file) => [basename(file), fs.readFileSync(file)]);
  const transcripts = {
    ...Object.fromEntries(entries),
    "own.jsonl": jsonl(plainRecords(runIn("/r", "own"))),
  };
  assert.equal((await learn(INSTRUCTIONS, { transcripts, dryRun: true })).prompts.length, 12);

  const options = {
    transcripts,
    state: new Map(),
    model: async ({ role, system, user }) => reply(role, system, user),
  };
  const result = await learn(INSTRUCTIONS, {
    ...options,
    confirmCases: (cases) => cases.slice(0, 1),
    decide: () => ({ accept: ["e1"], reject: ["e2"] }),
  });
  assert.deepEqual(
    result.tests.edits.map(({ effect }) => effect),
    ["helped", "unmeasured"],
  );
  assert.deepEqual(result.texts, { "AGENTS.md": WITH_RULE });
  const { targets } = await evolve.targets(INSTRUCTIONS, { outcomes: result.outcomes });
  assert.deepEqual(targets.map(({ excerpt }) => excerpt.slice(0, 12)).sort(), [
    "- Add a line",
    "- When a tes",
  ]);
  assert.ok(result.outcomes.every(({ learned }) => learned));
  const [again] = (await learn(WITH_RULE, options)).files;
  assert.deepEqual([again.proposal, again.suppressed], [null, ["Stop resetting the database"]]);
  await assert.rejects(learn(INSTRUCTIONS, { transcripts }), /`model` must be/);
});
