import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { test } from "node:test";
import { uploads, workbench } from "./support/browser.mjs";
import { startEndpoint } from "./support/endpoint.mjs";
import { BETTER, evolveReply, jsonLines, RULE, RULES } from "./support/evolve.mjs";

const open = workbench();
const hash = createHash("sha256").update(RULES).digest("hex");
const outcome = (day, block, signal) => ({
  build: `pr-${day}`,
  at: `2026-06-${day}T12:00:00Z`,
  path: "AGENTS.md",
  role: "reviewer",
  quote: "<img src=x onerror=alert(1)>",
  block,
  signal,
  hash,
});
const OUTCOMES = jsonLines([
  ...[10, 14, 18, 22, 26].flatMap((day) => [
    outcome(day, "Check your work", day === 10 ? "honored" : "violation"),
    outcome(day, "imperative", "honored"),
  ]),
  outcome(26, "<b>no such rule</b>", "violation"),
]);

test("outcomes are charted beside the document, and a winning rewrite is applied from review", async (t) => {
  const endpoint = await startEndpoint({ reply: evolveReply });
  t.after(() => endpoint.close());
  const app = await open(t, { route: "evolve", files: { "AGENTS.md": RULES }, endpoint });
  await app.sees("No outcomes for this text yet");
  await app.screen.getByLabel("Add outcomes").setInputFiles(uploads({ "outcomes.jsonl": OUTCOMES }));
  const row = app.screen.getByRole("listitem").filter({ hasText: RULE });
  assert.equal(await row.getByRole("img").getAttribute("aria-label"), "From +1.30 to −3.37");
  await app.screen.getByText("1 line not scored").click();
  await app.sees("<b>no such rule</b>");

  await app.button("Draft holdout cases").click();
  await app.link("Read and confirm the cases").click();
  await app.sees("Verifies the change before committing.");
  await app.screen.getByRole("button", { name: /^Confirm/ }).click();
  await app.button("Start the run").waitFor();

  await app.go("evolve");
  await app.button("Evolve").click();
  await app.sees("superseded");
  await app.audit("evolve");
  await app.link("Review").first().click();
  await app.screen.getByRole("button", { name: /^Apply/ }).click();
  await app.screen.getByRole("button", { name: /^Undo/ }).waitFor();
  assert.equal(await app.read("AGENTS.md"), RULES.replace(RULE, BETTER));
  await app.go("evolve");
  await app.sees("5 builds on each side");
});
