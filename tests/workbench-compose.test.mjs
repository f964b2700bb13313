import assert from "node:assert/strict";
import { test } from "node:test";
import { workbench } from "./support/browser.mjs";

const open = workbench();

const RULES = `# Rules

## Git

- Never push to main.
- Run the tests before a push.

## History

This project began as <b>a weekend script</b>, and it grew for years before anyone wrote a test.
`;
const SHORTER = "# Rules\n\n## Git\n\n- Never push to main.\n- Test before pushing.\n";

test("a file goes from import to a committed rendition, with every loss ruled on", async (t) => {
  const app = await open(t, { route: "compose", files: { "AGENTS.md": RULES } });
  await app.button("Import this file").click();
  await app.screen.getByText("1. Corpus: 6 blocks").click();
  const rule = app.screen.getByRole("listitem").filter({ hasText: "Never push" });
  await rule.getByRole("button", { name: "Invariant" }).click();
  await app.sees("6 blocks, 1 invariant");

  await app.screen.getByText("Write it yourself").click();
  await app.field("Candidate text").fill("# Rules\n");
  await app.button("Stage this text").click();
  await app.sees("invariant-violated");
  await app.field("Candidate text").fill(SHORTER);
  await app.button("Stage this text").click();
  await app.sees("2 passages left to mark");
  await app.screen.getByText("Write it yourself").click();
  await app.field("Your name").fill("author");
  await app.audit("compose-marking");

  await app.button("Kept").click();
  await app.sees("1 passage left to mark");
  await app.field("Why").fill("Only history.");
  await app.button("Dropped").click();
  await app.field("Reviewer’s name").fill("reviewer");
  await app.button("Verify").click();
  await app.button("Verify").waitFor({ state: "detached" });

  await app.screen.getByRole("checkbox", { name: "Give up C1" }).check();
  await app.field("Attestor").fill("operator");
  await app.field("Attestation").fill("It can go.");
  await app.button("Commit").click();
  await app.sees("the attestation does not name it");
  await app.audit("compose-ruling");
  await app.field("Attestation").fill("C1 can go.");
  await app.button("Commit").click();
  await app.link("Review and apply it").click();
  await app.sees("The lite rendition of AGENTS.md for claude");

  const state = ".loadbearing/renditions/AGENTS.md/claude";
  assert.deepEqual([await app.read(`${state}.md`), await app.read("AGENTS.md")], [SHORTER, RULES]);
  const { extracted_by, blocks } = JSON.parse(await app.read(`${state}.retention.json`));
  const dispositions = blocks.flatMap(({ conditions }) => conditions.map(({ disposition }) => disposition));
  assert.deepEqual([extracted_by, dispositions], ["reviewer", ["kept", "dropped"]]);
});
