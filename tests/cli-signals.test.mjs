import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { project } from "./support/cli.mjs";
import { startEndpoint } from "./support/endpoint.mjs";
import { CASES, DOCUMENT, scriptedModel } from "./support/model.mjs";
import { hasEnded, until } from "./support/processes.mjs";

const DISTILL = ["distill", "AGENTS.md", "--cases", "cases.json"];

async function setUp(t, options) {
  const endpoint = await startEndpoint({ reply: scriptedModel(), ...options });
  t.after(() => endpoint.close());
  const files = { "AGENTS.md": DOCUMENT, "cases.json": JSON.stringify({ ...CASES, user_confirmed: true }) };
  return { p: project(t, files), endpoint };
}

test("the first Ctrl-C keeps the calls in flight and starts no more", async (t) => {
  let release;
  const held = new Promise((resolve) => {
    release = resolve;
  });
  const { p, endpoint } = await setUp(t, { fault: () => held });
  const run = p.start([...DISTILL, ...endpoint.flags(), "--concurrency", "1"]);
  await until(() => endpoint.calls() === 1);
  run.child.kill("SIGINT");
  await run.waitFor(/Ctrl-C again/);
  release();
  const { code, stderr } = await run.done;
  assert.deepEqual([code, endpoint.calls()], [1, 1]);
  assert.match(stderr, /Cancelled/);
  assert.equal(p.list(".loadbearing/journal").filter((name) => name.endsWith(".json")).length, 1);
});

for (const [signals, expected] of [
  [["SIGINT", "SIGINT"], 130],
  [["SIGTERM"], 143],
]) {
  test(`${signals.join(" then ")} quits, and leaves no process or folder`, async (t) => {
    const { p } = await setUp(t);
    const pidFile = join(p.home, "pid");
    const command = `sleep 600 & echo $! > "$HOME/new"; mv "$HOME/new" "$HOME/pid"; wait`;
    const run = p.start([...DISTILL, "--command", command, "--concurrency", "1"]);
    await until(() => fs.existsSync(pidFile));
    for (const [index, signal] of signals.entries()) {
      if (index > 0) await run.waitFor(/Ctrl-C again/);
      run.child.kill(signal);
    }
    assert.equal((await run.done).code, expected);
    await until(() => hasEnded(Number(fs.readFileSync(pidFile, "utf8"))));
    assert.deepEqual(fs.readdirSync(p.tmp), []);
  });
}

test("progress is a live line on a terminal, and plain lines elsewhere", async (t) => {
  const { p, endpoint } = await setUp(t, { delayMs: 400 });
  const live = await p.run([...DISTILL, ...endpoint.flags()], { tty: true });
  assert.ok(live.stdout.includes("\r\u001b[2K"));
  assert.match(live.stdout, /0:\d\d {2}\d+ calls, \d+ in flight/);
  const plain = await p.run([...DISTILL, ...endpoint.flags(), "--json"]);
  assert.match(plain.stderr, /Estimate/);
  assert.ok(!plain.stderr.includes("\u001b"));
  assert.equal(plain.json.report.verdict, "PASS");
});
