import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { gatedProject } from "./support/gated.mjs";
import { DOCUMENT } from "./support/model.mjs";

async function distilled(t, options, flags = []) {
  const here = await gatedProject(t, options);
  const run = await here.ask(["distill", "AGENTS.md", "--json", ...flags]);
  assert.equal(run.code, 0, run.stderr);
  return { here, id: run.json.proposal_id, saved: run.json };
}

test("review shows the edits, apply writes the tested text, and undo restores the bytes", async (t) => {
  const original = `\ufeff${DOCUMENT.replaceAll("\n", "\r\n")}`;
  const { here, id, saved } = await distilled(t, { files: { "AGENTS.md": original }, git: true });
  fs.chmodSync(here.path("AGENTS.md"), 0o640);
  assert.match((await here.run(["review"])).stdout, new RegExp(`${id} +open +tested`));
  assert.match((await here.run(["review", id.slice(-8)])).stdout, /^-The cold room was once a dairy/m);
  assert.equal(here.read("AGENTS.md"), original);

  const { record } = (await here.run(["apply", id, "--json"])).json;
  assert.equal(here.read("AGENTS.md"), here.read(saved.candidate_path));
  assert.match(here.read("AGENTS.md"), /^\ufeff# Orchard ledger\r\n/);
  assert.equal(fs.statSync(here.path("AGENTS.md")).mode & 0o777, 0o640);
  assert.equal(record.apply_base_commit, here.git("rev-parse", "HEAD").trim());
  assert.equal(here.git("status", "--porcelain"), " M AGENTS.md\n?? .loadbearing/applied/\n");

  assert.equal((await here.run(["undo", id])).code, 0);
  assert.equal(here.read("AGENTS.md"), original);
});

test("a file that changed since is left alone", async (t) => {
  const { here, id } = await distilled(t);
  here.write("AGENTS.md", `${DOCUMENT}\nMine.\n`);
  const { code, stderr } = await here.run(["apply", id]);
  assert.deepEqual([code, here.read("AGENTS.md")], [1, `${DOCUMENT}\nMine.\n`]);
  assert.match(stderr, /AGENTS.md has changed/);
  assert.match((await here.run(["review"])).stdout, /stale/);
});

test("a symlink is followed, but out of the project only when allowed, and never into .git", async (t) => {
  const { here, id } = await distilled(t, { git: true });
  const linkTo = (target) => {
    fs.writeFileSync(target, DOCUMENT);
    fs.rmSync(here.path("AGENTS.md"));
    fs.symlinkSync(target, here.path("AGENTS.md"));
    return () => fs.readFileSync(target, "utf8");
  };
  const inGit = linkTo(here.path(".git/notes.md"));
  assert.equal((await here.run(["apply", id, "--allow", ".git/notes.md"])).code, 1);
  assert.equal(inGit(), DOCUMENT);

  const outside = linkTo(join(here.home, "rules.md"));
  assert.match((await here.run(["apply", id])).stderr, /outside the project.*--allow/s);
  assert.equal(outside(), DOCUMENT);
  assert.equal((await here.run(["apply", id, "--allow", join(here.home, "rules.md")])).code, 0);
  assert.ok(outside().length < DOCUMENT.length && fs.lstatSync(here.path("AGENTS.md")).isSymbolicLink());
});

test("files that an extraction creates come and go with it", async (t) => {
  const { here, id, saved } = await distilled(t, {}, ["--extract"]);
  const [moved] = saved.report.candidate.on_demand;
  assert.equal((await here.run(["apply", id])).code, 0);
  assert.equal(here.read(moved.path), moved.text);
  await here.run(["undo", id]);
  assert.deepEqual([here.exists(moved.path), here.read("AGENTS.md")], [false, DOCUMENT]);
});

test("on a terminal, review asks about each edit and says when the rest is untested", async (t) => {
  const { here, id } = await distilled(t);
  const { items } = (await here.run(["review", id, "--json"])).json.proposal;
  const session = here.start(["review", id], { tty: true });
  const answer = async (question, text) => {
    await session.waitFor(question);
    session.type(`${text}\n`);
  };
  await answer(/1 of \d+: /, "r");
  await answer(/Why\?/, "I like the scale");
  for (let left = items.length - 1; left > 0; left--) await answer(/\d of \d+: /, "a");
  await answer(/the result is untested[\s\S]*Apply now\?/, "y");
  assert.equal((await session.done).code, 0);
  assert.match(here.read("AGENTS.md"), /old brass scale/);
  assert.doesNotMatch(here.read("AGENTS.md"), /dairy/);
  assert.equal(here.readJson(`.loadbearing/applied/${id}.json`).tested, false);
  assert.equal(
    here.readJson(`.loadbearing/proposals/${id}/decisions.json`).items.e1.reason,
    "I like the scale",
  );
});
