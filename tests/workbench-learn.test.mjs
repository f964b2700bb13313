import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { uploads, workbench } from "./support/browser.mjs";
import { project } from "./support/cli.mjs";
import { startEndpoint } from "./support/endpoint.mjs";
import { reply } from "./support/learn-model.mjs";
import { INSTRUCTIONS, layOut } from "./support/learn-project.mjs";

const open = workbench();
const files = { "AGENTS.md": INSTRUCTIONS };

test("a folder of runs becomes tested edits, ready for review", async (t) => {
  const [p, endpoint] = [project(t), await startEndpoint({ reply })];
  t.after(() => endpoint.close());
  layOut(p.root, p.home);
  const app = await open(t, { route: "learn", files, endpoint });
  assert.ok(await app.button("Learn from these runs").isDisabled());
  await app.audit("learn-empty");

  await app.screen.getByLabel("Choose a folder").setInputFiles(p.home);
  await app.sees("Found 11 transcripts.");
  await app.sees("opencode.db is a database");
  await app.button("Learn from these runs").click();
  await app.sees("Say that the client is generated");
  await app.button("Draft cases").click();
  await app.field("Request").first().fill("Add a depth field.");
  await app.screen.getByLabel("Case e2.1").uncheck();
  assert.equal(endpoint.calls("runner"), 0);
  await app.button("Confirm the cases and run them").click();
  await app.sees(/^helped$/);
  await app.sees(/^unmeasured$/);
  assert.ok(
    endpoint.requests.some(({ role, user }) => role === "runner" && user.includes("Add a depth field.")),
  );
  await app.audit("learn-results");

  await app.button("Not the same gap").first().click();
  await app.sees(/^2 runs$/);
  await app.link("Review and apply").click();
  await app.sees("Say that the client is generated [helped]");
  assert.equal(await app.read("AGENTS.md"), INSTRUCTIONS);
});

test("dropped and picked files preview without an endpoint, masked and as text", async (t) => {
  const p = project(t);
  const [first] = layOut(p.root, p.home);
  const app = await open(t, { route: "learn", files });
  const text = readFileSync(first, "utf8").replace("Show the", `<img src=x> ${"ghp"}_${"Q7z".repeat(12)}`);
  const dataTransfer = await app.page.evaluateHandle((text) => {
    const data = new DataTransfer();
    data.items.add(new File([text], "run.jsonl"));
    return data;
  }, text);
  await app.screen.getByText("Drop transcripts").dispatchEvent("drop", { dataTransfer });
  await app.sees("Found 1 transcript.");
  await app.screen.getByLabel("Choose files").setInputFiles(uploads({ "notes.txt": "No transcript." }));
  await app.sees("1 in no known format");
  await app.button("Show what would be sent").click();
  await app.screen.getByText("Prompt for the analysis of claude").click();
  await app.sees("<img src=x> [redacted]");
  await app.audit("learn-preview");

  await app.page.reload();
  await app.sees("Drop transcripts");
  assert.deepEqual(
    [await app.read("/transcripts/run.jsonl"), await app.read("run.jsonl")],
    [undefined, undefined],
  );
});
