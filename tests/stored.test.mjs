// Files that version 1 of each format wrote. They are frozen: never regenerate or edit the fixtures.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import test from "node:test";
import { project } from "./support/cli.mjs";
import { startEndpoint } from "./support/endpoint.mjs";
import { scriptedModel } from "./support/model.mjs";

const fixture = (name) => readFileSync(new URL(`fixtures/stored-v1/${name}`, import.meta.url), "utf8");

test("a project stored at version 1 opens whole", async (t) => {
  const p = project(t, { "export.json": fixture("project.json") }, { git: true });
  const succeed = async (...args) => {
    const run = await p.run(args);
    assert.equal(run.code, 0, `${args.join(" ")}: ${run.stdout}${run.stderr}`);
    return run;
  };
  await succeed("import", "export.json");
  const [composed, distilled] = p.list(".loadbearing/proposals").filter((name) => !name.startsWith("."));

  await t.test("reports and links verify", async () => {
    const report = `.loadbearing/proposals/${distilled}/AGENTS-distillation-report`;
    for (const name of [`${report}.json`, `${report}.html`, `${report}.md`]) {
      await succeed("verify", name, "AGENTS.md");
    }
    await succeed("verify", `http://localhost/#/report/${fixture("link.txt").trim()}`);
  });

  await t.test("an applied proposal can be undone", async () => {
    assert.match((await succeed("review", distilled)).stdout, /\(applied\)/);
    await succeed("undo", distilled);
    assert.match(p.read("AGENTS.md"), /Cut the dead wood in February/);
    assert.equal(p.exists(".agents/references/moved.md"), false);
  });

  await t.test("cases keep their sign-off, and outcomes their scores", async () => {
    const endpoint = await startEndpoint({ reply: scriptedModel() });
    t.after(() => endpoint.close());
    assert.match((await succeed("distill", "AGENTS.md", ...endpoint.flags())).stdout, /^PASS/);
    const { scores } = (await succeed("evolve", "scores", "--json")).json;
    assert.deepEqual(
      scores.map((score) => score.contributing_builds.length),
      [2],
    );
  });

  await t.test("a corpus keeps its tiers, and its rendition can be applied", async () => {
    assert.match((await succeed("corpus", "list", "CLAUDE.md")).stdout, /! Never stack crates/);
    assert.match((await succeed("compose", "status", "CLAUDE.md")).stdout, /lite/);
    await succeed("apply", composed);
    assert.equal(p.read("CLAUDE.md"), p.read(".loadbearing/renditions/CLAUDE.md/claude.md"));
  });
});
