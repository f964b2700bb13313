import assert from "node:assert/strict";
import { EventEmitter, once } from "node:events";
import { test } from "node:test";
import { workbench } from "./support/browser.mjs";
import { CASES_PATH, choose, readyToRun, reportOf, runToReport, withModel } from "./support/flows.mjs";
import { CASES, DOCUMENT, fenced, harmfulWriter, scriptedModel } from "./support/model.mjs";

const open = workbench();
const card = (app, name) => app.screen.getByRole("article", { name, exact: true });
const inCard = (app, name, button) => card(app, name).getByRole("button", { name: button, exact: true });
const shaded = async (app, kind) => (await app.screen.locator(`.shade.${kind}`).allInnerTexts()).join("\n");

for (const api of ["openai", "anthropic"]) {
  test(`a file goes from cases to an applied distillation (${api})`, async (t) => {
    const { app, endpoint } = await withModel(open, t, { api, route: "cases" });
    await app.button("Draft cases").click();
    await app.sees(/takes at most \d+ calls and about [\d,]+ tokens/);
    assert.equal(endpoint.calls("runner"), 0);
    await app.button("Confirm 5 cases").click();

    const report = await runToReport(app);
    assert.match(await report.innerText(), /PASS/);
    assert.match(await report.locator("del").first().innerText(), /Crates have been weighed/);
    assert.equal(await app.screen.getByRole("cell", { name: "captured" }).count(), 5);
    assert.ok((await app.screen.getByRole("cell", { name: "equivalent" }).count()) >= 5);
    await app.sees(`${DOCUMENT.length} characters`);
    assert.equal(await app.read("AGENTS.md"), DOCUMENT);

    await app.link("Review the edits").click();
    const smaller = String((await app.download(app.button("Download AGENTS.md"))).bytes);
    assert.ok(smaller.includes("Keep the cold room") && !smaller.includes("once a dairy"));
    await app.button("Apply").click();
    await app.button("Undo").waitFor();
    assert.equal(await app.read("AGENTS.md"), smaller);
    await app.button("Undo").click();
    await app.button("Apply").waitFor();
    assert.equal(await app.read("AGENTS.md"), DOCUMENT);
    assert.ok(endpoint.requests.every((request) => request.api === api));
  });
}

test("coverage follows each edit to the cases, and an edit voids the sign-off", async (t) => {
  const { app, endpoint } = await withModel(open, t, { route: "cases" });
  await app.button("Draft cases").waitFor();
  await app.audit("cases-empty");
  await app.write({ [CASES_PATH]: JSON.stringify(CASES) });
  await app.sees("4 of 4 sections covered");
  await inCard(app, "Case T1", "Accept").click();
  await inCard(app, "Case T4", "Reject").click();
  await app.sees("3 of 4 sections covered");
  await app.sees(/needs at least 5 cases/);
  assert.match(await shaded(app, "warn"), /^## Pruning/);
  assert.match(await shaded(app, "good"), /## Storage/);
  await app.audit("cases");

  await app.button("Draft cases for the gaps").click();
  await app.sees("4 of 4 sections covered");
  await app.button("Add a case").click();
  await app.field("Input").fill("Help with Storage and Selling at once.");
  await app.select("Type").selectOption("composition");
  await app.screen.getByRole("checkbox", { name: "Selling" }).check();
  await app.button("Add a response").click();
  await app.field("Question 1").fill("Which room?");
  await app.field("Answer 1").fill("The cold one.");
  await app.audit("cases-form");
  await app.button("Save the case").click();
  await app.sees("Which room? → The cold one.");
  await app.button("Confirm 6 cases").click();
  await app.button("Start the run").waitFor();

  await app.go("cases");
  await inCard(app, "Case T2", "Edit").click();
  await app.field("Input").fill("Another job: help with Storage.");
  await app.button("Save the case").click();
  await app.button("Confirm 6 cases").waitFor();
  await app.go("run");
  await app.sees("has no confirmed cases");
  assert.equal(await app.button("Start the run").count(), 0);
  assert.equal(endpoint.calls("runner"), 0);
});

test("a rejected case can be restored", async (t) => {
  const { app } = await readyToRun(open, t);
  await app.go("cases");
  await inCard(app, "Case T2", "Reject").click();
  await app.button("Restore T2").click();
  assert.match(await card(app, "Case T2").innerText(), /Job 2: help with Storage/);
});

test("a candidate that loses a rule is a FAIL, with nothing to apply", async (t) => {
  const { app } = await readyToRun(open, t, { roles: { writer: harmfulWriter } });
  await app.audit("run-setup");
  const report = await runToReport(app);
  assert.match(await report.innerText(), /FAIL/);
  assert.ok((await app.screen.getByRole("cell", { name: "regressed" }).count()) > 0);
  assert.equal(await app.link("Review the edits").count(), 0);
  await app.audit("run-fail");
  await app.go("review");
  await app.sees("No proposals yet");
  await app.audit("review-empty");
});

test("an endpoint that fails ends in a message, and in no result", async (t) => {
  const { app } = await readyToRun(open, t, { fault: () => ({ status: 401 }) });
  await app.button("Start the run").click();
  assert.match(await app.screen.getByRole("alert").innerText(), /401/);
  assert.equal(await app.screen.locator("iframe").count(), 0);
  assert.equal(await app.read("AGENTS.md"), DOCUMENT);
});

test("cancel keeps the calls in flight, and a second press gives up those that hang", async (t) => {
  const { app, endpoint } = await readyToRun(open, t);
  const script = endpoint.reply;
  const signals = new EventEmitter();
  const [inFlight, held] = [once(signals, "asked"), once(signals, "release")];
  endpoint.reply = async (...call) => {
    signals.emit("asked");
    await held;
    return script(...call);
  };
  await app.button("Start the run").click();
  await inFlight;
  await app.button("Cancel").click();
  await app.sees("Stopping once");
  signals.emit("release");
  await app.sees("Cancelled.");
  assert.equal(endpoint.calls("extractor"), 0);

  await new Promise((resolve, reject) => {
    endpoint.fault = ({ role }) => {
      if (role !== "judge") return undefined;
      resolve();
      return "hang";
    };
    app.button("Start the run").click().catch(reject);
  });
  await app.button("Cancel").click();
  await app.button("Stop now").click();
  await app.sees("Cancelled.");

  endpoint.fault = undefined;
  assert.match(await (await runToReport(app)).innerText(), /PASS/);
  const baseline = endpoint.requests.filter(
    ({ role, system }) => role === "runner" && system.includes("dairy"),
  );
  assert.equal(baseline.length, 5);
});

test("a reload resumes from the journal, with the same choices", async (t) => {
  let judgeHangs = true;
  const fault = ({ role }) => (role === "judge" && judgeHangs ? "hang" : undefined);
  const { app, endpoint } = await readyToRun(open, t, { fault });
  await app.select("Rigor").selectOption("basic");
  await app.button("Start the run").click();
  await app.screen.getByRole("cell", { name: "judging" }).nth(4).waitFor();
  await app.audit("run-live");
  await app.page.locator(".save-state", { hasText: /^Saved$/ }).waitFor();
  const paid = () => ["runner", "extractor", "writer"].map((role) => endpoint.calls(role));
  const before = paid();

  judgeHangs = false;
  await app.page.reload();
  await app.button("Resume").click();
  assert.match(await (await reportOf(app)).innerText(), /PASS.*basic/is);
  assert.deepEqual(paid().slice(0, 2), before.slice(0, 2));
});

test("leaving an edit out makes a new candidate, untested until it is run again", async (t) => {
  const { app } = await readyToRun(open, t);
  await runToReport(app);
  await app.audit("run-pass");
  await app.link("Review the edits").click();
  const dairy = app.screen.getByRole("article").filter({ hasText: "once a dairy" });
  await dairy.getByRole("button", { name: "Reject" }).click();
  await app.sees("A tested edit is left out");
  assert.equal(await app.button("Apply").count(), 0);
  await app.audit("review-proposal");

  await app.button("Test this candidate").click();
  assert.match(await (await runToReport(app)).innerText(), /PASS/);
  const candidate = await app.read("AGENTS.candidate.md");
  assert.ok(candidate.includes("once a dairy") && !candidate.includes("brass scale"));
  await app.go("review");
  await app.sees("distill ·");
  await app.audit("review-list");
});

test("the forecast stops after the baseline; extraction, a target and prices reach the report", async (t) => {
  const { app, endpoint } = await readyToRun(open, t);
  await app.go("endpoint");
  await app.screen.getByText("Limits and prices").click();
  await app.field("Input price").fill("3");
  await app.field("Output price").fill("15");
  await app.go("run");
  await app.field("Target").fill("95%");
  await app.screen.getByLabel("Move situational sections").check();
  await app.select("Test what this client loads").selectOption("codex");
  await app.button("Forecast first").click();
  await app.sees(/95%/);
  await app.button("Start the run").waitFor();
  assert.deepEqual([endpoint.calls("runner"), endpoint.calls("writer")], [5, 0]);

  assert.match(await (await runToReport(app)).innerText(), /at your prices/);
  await app.link("Review the edits").click();
  await app.button("Apply").click();
  await app.button("Undo").waitFor();
  const [, moved] = (await app.read("AGENTS.md")).match(/read `(.+\.md)`/);
  assert.match(await app.read(moved), /Cut the dead wood in February/);
});

test("a comparison catches a removed rule, until it is marked as intended", async (t) => {
  const { app } = await readyToRun(open, t);
  await choose(app, "Compare");
  await app.button("Make a copy to edit").click();
  await app.field("Document").fill(DOCUMENT.replace("- Stack the crates by picking date.\n", ""));
  await app.go("run");
  assert.match(await (await runToReport(app)).locator(".headline").innerText(), /FAIL/);
  await app.audit("run-compare");
  await app.screen.getByRole("checkbox", { name: "Intended" }).check();
  await app.button("Compare again").click();
  await (await reportOf(app)).locator(".headline", { hasText: "PASS" }).waitFor();
});

test("a comparison offers cases for a rule that none tests", async (t) => {
  const { app } = await readyToRun(open, t);
  await app.write({ "new.md": `${DOCUMENT}\n## Grafting\n\n- Bind each graft with tape.\n` });
  await choose(app, "Compare");
  assert.match(await (await runToReport(app)).locator(".headline").innerText(), /INCONCLUSIVE/);
  await app.button("Draft cases for the untested").click();
  await app.sees("help with Grafting");
  await app.button(/^Confirm/).click();
  await app.sees("AGENTS.md is the old version");
});

test("clarify takes the author's answer, and offers what no case tests apart", async (t) => {
  const text = DOCUMENT.replace("- Record", "- Don't drop the crates.\n- Record").concat(
    "\nThin the fruit as needed.\n",
  );
  const usual = scriptedModel();
  const roles = {
    writer(_system, user) {
      const [sentences] = fenced(user, "sentences");
      const idOf = (words) => new RegExp(`^(s\\d+) .*${words}`, "m").exec(sentences)?.[1];
      const rewrites = [
        { id: idOf("drop the"), text: "Don't drop the crates. Lower each by hand.", action: "Lower each" },
        {
          id: sentences.includes("2 per spur") && idOf("Thin"),
          text: "Thin the fruit to 2 per spur.",
          action: "Thin the fruit",
        },
      ];
      return { rewrites: rewrites.filter(({ id }) => id) };
    },
    judge: (system, user) => ({
      ...JSON.parse(usual("judge", system, user)),
      candidate_directness: user.includes("Lower each") ? 4 : 3,
    }),
  };
  const { app } = await readyToRun(open, t, { text, roles });
  await choose(app, "Clarify");
  await app.screen.getByLabel("Thin the fruit as needed.").fill("2 per spur");
  await app.audit("run-clarify");
  assert.match(await (await runToReport(app)).locator(".headline").innerText(), /PASS/);
  await app.link("Review the edits").click();
  await app.sees("1 of 2 edits selected");
  await app.screen
    .getByRole("article")
    .filter({ hasText: "untested" })
    .getByRole("button", { name: "Accept" })
    .click();
  await app.button("Apply untested").click();
  await app.button("Undo").waitFor();
  assert.match(await app.read("AGENTS.md"), /Lower each by hand.*to 2 per spur/s);
});

test("the recorded run needs no endpoint, says what it is, and adds no document", async (t) => {
  const app = await open(t);
  await app.button("See a recorded run").click();
  assert.match(await (await reportOf(app)).innerText(), /PASS.*recording/is);
  await app.sees("This is a recording");
  await app.audit("run-demo");
  await app.go("write");
  await app.button("Start a new one").waitFor();
});

test("a map labels the blocks", async (t) => {
  const { app } = await readyToRun(open, t);
  await choose(app, "Map");
  assert.match(await (await runToReport(app)).innerText(), /load-bearing/);
  await app.audit("run-map");
});

test("the whole path works by keyboard alone", async (t) => {
  const { app } = await withModel(open, t);
  const { keyboard } = app.page;
  async function press(target) {
    await target.waitFor();
    for (let tabs = 0; !(await target.evaluate((element) => element === document.activeElement)); tabs++) {
      assert.ok(tabs < 80, `Tab never reaches ${target}`);
      await keyboard.press("Tab");
    }
    await keyboard.press("Enter");
  }
  await press(app.link("Test it"));
  await press(app.button("Draft cases"));
  await press(inCard(app, "Case T1", "Edit"));
  await app.screen.locator("textarea:focus").waitFor();
  await keyboard.type("Now. ");
  await press(app.button("Save the case"));
  await app.sees("edited");
  await press(app.button("Confirm 5 cases"));
  await press(app.button("Start the run"));
  await press(app.link("Review the edits"));
  await press(app.button("Apply"));
  await app.button("Undo").waitFor();
  assert.ok((await app.read("AGENTS.md")).length < DOCUMENT.length);
});
