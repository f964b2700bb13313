import assert from "node:assert/strict";
import * as fs from "node:fs";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { project } from "./support/cli.mjs";
import { hasEnded, until } from "./support/processes.mjs";
import { sourceUrl } from "./support/source.mjs";

const { runCommand } = await import(sourceUrl("node/process.ts"));

function run(p, command, request = {}, signal = new AbortController().signal) {
  return runCommand(p.root, { command, stdin: "", timeout_ms: 60_000, workspace: null, ...request }, signal);
}

function setVariable(t, name, value) {
  process.env[name] = value;
  t.after(() => delete process.env[name]);
}

test("a command runs in an empty folder, without the key, and the folder is removed", async (t) => {
  setVariable(t, "LOADBEARING_API_KEY", "secret");
  const p = project(t, { "AGENTS.md": "x" });
  const output = await run(p, 'ls -A; cat; echo "[$LOADBEARING_API_KEY]"; pwd >&2; exit 4', { stdin: "é " });
  assert.deepEqual([output.status, output.stdout, output.timed_out], [4, "é []\n", false]);
  assert.ok(!fs.existsSync(output.stderr.trim()));
});

test("a command may ignore a long input", async (t) => {
  assert.equal((await run(project(t), "true", { stdin: "x".repeat(2 ** 22) })).status, 0);
});

test("the time limit ends the command and its children", async (t) => {
  const output = await run(project(t), "sleep 600 & echo $!; wait", { timeout_ms: 1000 });
  assert.deepEqual([output.timed_out, output.status], [true, null]);
  await until(() => hasEnded(Number(output.stdout)));
});

test("a child left in the background does not hold the result up", { timeout: 30_000 }, async (t) => {
  const output = await run(project(t), "sleep 600 & echo $!");
  assert.deepEqual([output.timed_out, output.status], [false, 0]);
  await until(() => hasEnded(Number(output.stdout)));
});

test("an abandoned command is killed", { timeout: 30_000 }, async (t) => {
  const controller = new AbortController();
  const running = run(project(t), "sleep 600", {}, controller.signal);
  await sleep(100);
  controller.abort();
  assert.equal((await running).status, null);
});

test("endless output is cut off", async (t) => {
  const { stdout } = await run(project(t), "yes");
  assert.ok(stdout.length > 8 * 2 ** 20 && stdout.length < 10 * 2 ** 20);
});

for (const git of [true, false]) {
  test(`a workspace is a copy whose changes come back as a diff (${git ? "" : "no "}repository)`, async (t) => {
    const files = {
      "AGENTS.md": "old\n",
      "a.txt": "one\n",
      "gone.md": "x",
      ".gitignore": ".env\n",
      ".env": "x",
    };
    const p = project(t, { ...files, ".loadbearing/cases/a.json": "{}" }, { git });
    fs.symlinkSync(p.path("AGENTS.md"), p.path("CLAUDE.md"));
    fs.symlinkSync(p.home, p.path("outside"));
    const commit = "git -c user.name=a -c user.email=a@example.com commit -qam done";
    const output = await run(
      p,
      `LC_ALL=C ls -A; cat AGENTS.md; echo two > a.txt; echo new > b.txt; ${commit}`,
      {
        workspace: [
          ["CLAUDE.md", "candidate\n"],
          ["gone.md", null],
        ],
      },
    );
    assert.equal(output.status, 0, output.stderr);
    assert.equal(output.stdout, ".git\n.gitignore\nAGENTS.md\nCLAUDE.md\na.txt\ncandidate\n");
    assert.match(output.diff, /-one\n\+two\n.*\+\+\+ b\/b\.txt\n.*\+new\n$/s);
    assert.doesNotMatch(output.diff, /candidate/);
    for (const [path, text] of Object.entries(files)) assert.equal(p.read(path), text);
  });
}

test("inside a git hook, the copy's git leaves the user's repository alone", async (t) => {
  const p = project(t, { "a.txt": "one\n" }, { git: true });
  setVariable(t, "GIT_DIR", p.path(".git"));
  setVariable(t, "GIT_INDEX_FILE", p.path(".git/index"));
  const output = await run(p, "git rm -q a.txt", { workspace: [] });
  assert.match(output.diff, /deleted file/);
  assert.equal(p.git("status", "--porcelain"), "");
});

test("a workspace refuses a path outside the project", async (t) => {
  await assert.rejects(run(project(t), "true", { workspace: [["../x.md", ""]] }), /outside the project/);
});
