import assert from "node:assert/strict";
import { test } from "node:test";
import { project } from "./support/cli.mjs";
import { startEndpoint } from "./support/endpoint.mjs";
import { BETTER, evolveReply } from "./support/evolve.mjs";
import { reply as learnReply } from "./support/learn-model.mjs";
import { INSTRUCTIONS, layOut } from "./support/learn-project.mjs";

const IGNORED = "- Add a line to `CHANGELOG.md` for every change that users can see.";

test("transcripts, learn, evolve, review, apply, track", async (t) => {
  const p = project(t, {}, { git: true });
  layOut(p.root, p.home);
  const endpoint = await startEndpoint({ reply: learnReply });
  t.after(() => endpoint.close());
  const json = async (...args) => {
    const run = await p.run([...args, "--json"]);
    assert.equal(run.code, 0, run.stderr);
    return run.json;
  };

  await json("learn", ...endpoint.flags());
  const { targets } = await json("evolve", "targets");
  const found = targets.map(({ proposal_kind, builds, excerpt }) => [
    proposal_kind,
    builds,
    excerpt.slice(0, 12),
  ]);
  assert.deepEqual(found.toSorted(), [
    ["rewrite", 2, "- Add a line"],
    ["rewrite", 2, "- When a tes"],
  ]);
  assert.equal((await json("evolve", "scores")).scores.length, 1, "an ignored rule has no score");

  // Only the rewrite of the ignored rule helps.
  endpoint.reply = (role, system, user) =>
    role === "writer" && !user.includes(IGNORED)
      ? { reason: "It is too broad.", text: "- When a test fails, read its message first." }
      : evolveReply(role, system, user);
  await json("cases", "AGENTS.md", "--expect", ...endpoint.flags());
  await json("confirm", "AGENTS.md", "--yes");
  const { accepted, not_accepted } = (await json("evolve", ...endpoint.flags())).rewrite;
  assert.deepEqual([accepted.length, not_accepted.length, p.read("AGENTS.md")], [1, 1, INSTRUCTIONS]);
  const [{ id, file }] = accepted;
  assert.match(p.read(file), /^join_basis: transcript_quote$/m);

  const { proposal } = await json("review", id);
  assert.match(proposal.summary.evidence, /^holdout/);
  assert.ok(proposal.items[0].item.quotes.some(({ text }) => text === "no CHANGELOG entry"));
  await json("apply", id);
  assert.equal(p.read("AGENTS.md"), INSTRUCTIONS.replace(IGNORED, BETTER));

  for (const build of ["1", "2", "3", "4"]) {
    await json(
      "evolve",
      "record",
      "AGENTS.md",
      "--build",
      build,
      "--signal",
      "honored",
      "--block",
      "make verify",
    );
  }
  const { verdict, before, after } = await json("evolve", "track", id);
  assert.deepEqual(
    [verdict, before.rate, before.builds, after.rate, after.builds],
    ["insufficient", 1, 2, 0, 4],
  );
  assert.doesNotMatch(p.git("status", "--porcelain", "--untracked-files=all"), /private|proposals|journal/);
});
