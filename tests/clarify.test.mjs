import assert from "node:assert/strict";
import { test } from "node:test";
import { clarify, confirmCases } from "loadbearing";
import { project } from "./support/cli.mjs";
import { startEndpoint } from "./support/endpoint.mjs";
import { CASES, DOCUMENT, fenced, scriptedModel } from "./support/model.mjs";

const BAN = "Don't drop the crates.";
const REWRITE = `${BAN} Lower each crate by hand.`;
const FILE = DOCUMENT.replace("- Record", `- ${BAN}\n- Record`).replace(
  "February.\n",
  "February.\n\nThin the young fruit as needed.\n",
);

/** The shared script, with a writer for clarify and a judge who finds the rewrite more direct. */
function model({ gain = 1 } = {}) {
  const usual = scriptedModel();
  return (role, system, user) => {
    const [sentences] = fenced(user, "sentences");
    if (sentences) {
      const idOf = (words) => new RegExp(`^(s\\d+) .*${words}`, "m").exec(sentences)?.[1];
      const answered = sentences.includes("author's answer");
      const thin = answered
        ? { text: "Thin the young fruit to 2 per spur.", action: "Thin the young fruit" }
        : { question: "How much fruit should stay?" };
      const rewrites = [
        { id: idOf("drop the crates"), text: REWRITE, action: "Lower each crate" },
        { id: idOf("Thin"), ...thin },
      ];
      return JSON.stringify({ rewrites: rewrites.filter(({ id }) => id) });
    }
    const reply = JSON.parse(usual(role, system, user));
    if (role === "judge" && user.includes("Lower each crate")) reply.candidate_directness += gain;
    return JSON.stringify(reply);
  };
}

async function setUp(t, options) {
  const endpoint = await startEndpoint({ reply: model(options) });
  t.after(() => endpoint.close());
  const p = project(t, { "AGENTS.md": FILE, "cases.json": JSON.stringify(CASES) });
  assert.equal((await p.run(["confirm", "AGENTS.md", "--cases", "cases.json", "--yes"])).code, 0);
  return { p, endpoint, args: ["AGENTS.md", "--cases", "cases.json", ...endpoint.flags()] };
}

test("clarify proposes a rewrite with its directness, asks about a vague pointer, and applies", async (t) => {
  const { p, args } = await setUp(t);
  const { code, json } = await p.run(["clarify", ...args, "--json"]);
  assert.deepEqual([code, json.report.verdict, p.read("AGENTS.md")], [0, "PASS", FILE]);
  assert.match(p.read(json.markdown_path), /Directness \(orig->cand\).*\| T1 \| equivalent \| 3->4 /s);
  assert.match(json.summary, /Line \d+, "Thin the young fruit as needed\.": How much fruit should stay\?/);
  assert.equal((await p.run(["verify", json.json_path])).code, 0);
  assert.equal((await p.run(["apply", json.proposal_id])).code, 0);
  assert.equal(p.read("AGENTS.md"), FILE.replace(BAN, REWRITE));
});

test("with no gain in directness nothing is proposed", async (t) => {
  const { p, args } = await setUp(t, { gain: 0 });
  const { code, json } = await p.run(["clarify", ...args, "--json"]);
  assert.deepEqual([code, json.report.verdict, json.proposal_id], [3, "FAIL", null]);
  assert.match(json.summary, /No gain/);
});

test("an answer, typed or given as a flag, becomes a rewrite", async (t) => {
  const { p, endpoint, args } = await setUp(t);
  const run = p.start(["clarify", ...args], { tty: true });
  const [, line] = await run.waitFor(/Line (\d+): Thin.*should stay\?.*Your answer/s);
  run.type("2 per spur\n");
  assert.equal((await run.done).code, 0);

  const calls = endpoint.requests.length;
  const { json } = await p.run(["clarify", ...args, "--answer", `${line}=2 per spur`, "--json"]);
  assert.equal(endpoint.requests.length, calls, "the same answer replays");
  assert.deepEqual(json.report.questions, []);
  const { after, fate } = json.report.edits.at(-1);
  assert.deepEqual([after, fate], ["Thin the young fruit to 2 per spur.", "untested"]);
  for (const bad of ["soon", "1=soon"])
    assert.equal((await p.run(["clarify", ...args, "--answer", bad])).code, 2);
});

test("distill --then-clarify takes a fresh baseline, and its proposals apply in order", async (t) => {
  const { p, args } = await setUp(t);
  const { code, json } = await p.run(["distill", ...args, "--then-clarify", "--json"]);
  const { distill, clarify } = json;
  assert.deepEqual([code, distill.report.verdict, clarify.report.verdict], [0, "PASS", "PASS"]);
  assert.equal(clarify.report.baseline.document_hash, distill.report.candidate.sha256);
  assert.match((await p.run(["apply", clarify.proposal_id])).stderr, /AGENTS\.md/);
  assert.equal(p.read("AGENTS.md"), FILE);
  for (const { proposal_id } of [distill, clarify])
    assert.equal((await p.run(["apply", proposal_id])).code, 0);
  assert.equal(p.read("AGENTS.md"), distill.report.candidate.text.replace(BAN, REWRITE));
});

test("one spending cap covers both steps, and the first result is still delivered", async (t) => {
  const { p, endpoint, args } = await setUp(t);
  const { code, json } = await p.run(["distill", ...args, "--then-clarify", "--spend-calls", "26", "--json"]);
  assert.ok(endpoint.requests.length <= 26);
  assert.deepEqual([code, json.distill.report.verdict, json.error.kind], [1, "PASS", "spend-cap"]);
});

test("the library returns the clarified text", async () => {
  const reply = model();
  const options = {
    cases: await confirmCases(FILE, CASES),
    model: async (call) => reply(call.role, call.system, call.user),
  };
  const { text, report } = await clarify(FILE, options);
  assert.equal(text, FILE.replace(BAN, REWRITE));
  assert.equal(report.questions.length, 1);
});
