import assert from "node:assert/strict";
import { execFile, execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { test } from "node:test";
import { promisify } from "node:util";
import { project } from "./support/cli.mjs";
import { sourceUrl } from "./support/source.mjs";

const filesUrl = sourceUrl("node/files.ts");
const { diskFiles } = await import(filesUrl);
const { findRoot } = await import(sourceUrl("node/paths.ts"));

/** Runs `code` in another process, with `files` on the same project. */
function elsewhere(root, code) {
  const script = `const files = (await import("${filesUrl}")).diskFiles(process.cwd()); ${code}`;
  return promisify(execFile)(process.execPath, ["--input-type=module", "-e", script], { cwd: root });
}

test("a write goes through a symlink and keeps the mode", (t) => {
  const p = project(t, { "AGENTS.md": "old" });
  fs.chmodSync(p.path("AGENTS.md"), 0o664);
  fs.symlinkSync("AGENTS.md", p.path("CLAUDE.md"));
  diskFiles(p.root).write("CLAUDE.md", Buffer.from("new"));
  assert.equal(p.read("AGENTS.md"), "new");
  assert.ok(fs.lstatSync(p.path("CLAUDE.md")).isSymbolicLink());
  assert.equal(fs.statSync(p.path("AGENTS.md")).mode & 0o777, 0o664);
  assert.deepEqual(p.list("."), ["AGENTS.md", "CLAUDE.md"]);
});

test("a failed write leaves nothing behind", (t) => {
  const p = project(t, { "folder/a.md": "" });
  assert.throws(() => diskFiles(p.root).write("folder", Buffer.from("x")), { code: "EISDIR" });
  assert.deepEqual(p.list("."), ["folder"]);
});

test("resolve shows where a path really leads, even if nothing is there yet", (t) => {
  const p = project(t, { "docs/a.md": "" });
  fs.symlinkSync("docs", p.path("inside"));
  fs.symlinkSync(p.home, p.path("outside"));
  fs.symlinkSync("../home/new.md", p.path("dangling.md"));
  fs.symlinkSync("outside/../tmp/new.md", p.path("winding.md"));
  const files = diskFiles(p.root);
  assert.equal(files.resolve("inside/new/b.md"), "docs/new/b.md");
  assert.equal(files.resolve("outside/b.md"), `${p.home}/b.md`);
  assert.equal(files.resolve("dangling.md"), `${p.home}/new.md`);
  assert.equal(files.resolve("winding.md"), `${p.tmp}/new.md`);
  assert.equal(files.resolve("."), "");
});

test("what is missing is absent, and a pipe is refused instead of read forever", (t) => {
  const p = project(t, { "b.md": "b", "a/c.md": "" });
  fs.symlinkSync("a", p.path("link"));
  const files = diskFiles(p.root);
  assert.deepEqual(
    [files.read("none"), files.stat("b.md/x"), files.list("none")],
    [undefined, undefined, []],
  );
  assert.deepEqual(
    files.list("").map(({ name, is_dir }) => [name, is_dir]),
    [
      ["a", true],
      ["b.md", false],
      ["link", true],
    ],
  );
  execFileSync("mkfifo", [p.path("pipe.md")]);
  assert.throws(() => files.read("pipe.md"), /not a regular file/);
  assert.throws(() => files.open("pipe.md"), /not a regular file/);
});

test("processes neither interleave appends nor share a lock", async (t) => {
  const p = project(t, { count: "0" });
  const work = `for (let i = 0; i < 25; i++) {
    files.append("log", Buffer.from(String(process.pid % 10).repeat(20000) + "\\n"));
    const held = files.lock("state/lock");
    files.write("count", Buffer.from(String(Number(files.read("count")) + 1)));
    held.close();
  }`;
  await Promise.all([1, 2, 3, 4].map(() => elsewhere(p.root, work)));
  assert.equal(p.read("count"), "100");
  const lines = p.read("log").trimEnd().split("\n");
  assert.equal(lines.filter((line) => line === line[0].repeat(20000)).length, 100);
  assert.deepEqual(p.list("state"), []);
});

test("the lock of a killed process is taken over", { timeout: 30_000 }, async (t) => {
  const p = project(t);
  await assert.rejects(elsewhere(p.root, 'files.lock("lock"); process.kill(process.pid, "SIGKILL");'));
  assert.ok(p.exists("lock"));
  await elsewhere(p.root, 'files.lock("lock").close();');
  assert.deepEqual(p.list("."), []);
});

test("a lock never clears a folder of other files", (t) => {
  const p = project(t, { "lock/notes.md": "mine" });
  assert.throws(() => diskFiles(p.root).lock("lock"), /not a lock/);
  assert.equal(p.read("lock/notes.md"), "mine");
});

test("the root is the repository, else the nearest folder with state, else the working folder", (t) => {
  const p = project(t, { "a/b/c.md": "" });
  assert.equal(findRoot(p.path("a/b")), p.path("a/b"));
  p.write("a/.loadbearing/config.toml", "");
  assert.equal(findRoot(p.path("a/b")), p.path("a"));
  p.git("init");
  assert.equal(findRoot(p.path("a/b")), p.root);
});
