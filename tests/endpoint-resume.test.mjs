import assert from "node:assert/strict";
import { test } from "node:test";
import { distilling, PROVIDERS } from "./support/distilling.mjs";

const JOURNAL = ".loadbearing/journal";
const prompts = (calls) => calls.map(({ system, user }) => system + user);
const entries = (p) => p.list(JOURNAL).filter((name) => name.endsWith(".json"));

function assertPassed({ code, stdout, stderr }) {
  assert.equal(code, 0, stderr);
  assert.match(stdout, /PASS/);
}

for (const provider of PROVIDERS) {
  test(`a killed run resumes without repeating a finished call, and the next makes none (${provider})`, async (t) => {
    const { endpoint, start, distill } = await distilling(t, provider);
    const run = start(["--concurrency", "1"]);
    endpoint.fault = ({ index }) => {
      if (index === 7) run.child.kill("SIGKILL");
      return index === 7 ? "hang" : undefined;
    };
    assert.equal((await run.done).signal, "SIGKILL");

    assertPassed(await distill());
    const finished = prompts(endpoint.requests.slice(0, 7));
    assert.deepEqual(
      prompts(endpoint.requests.slice(8)).filter((prompt) => finished.includes(prompt)),
      [],
    );
    const calls = endpoint.calls();
    assertPassed(await distill());
    assert.equal(endpoint.calls(), calls);
  });

  test(`Ctrl-C lets calls in flight finish, and keeps them (${provider})`, async (t) => {
    const { p, endpoint, start } = await distilling(t, provider);
    const run = start(["--concurrency", "2"]);
    const noticed = run.waitFor(/Ctrl-C/);
    endpoint.fault = async ({ index }) => {
      if (index === 1) run.child.kill("SIGINT");
      await noticed;
    };
    const { code, stderr } = await run.done;
    assert.notEqual(code, 0);
    assert.match(stderr, /Cancelled/);
    assert.deepEqual([endpoint.calls(), entries(p).length], [2, 2]);
  });
}

test("a torn entry costs one call, and --fresh asks for everything again", async (t) => {
  const { p, endpoint, distill } = await distilling(t, "openai");
  assertPassed(await distill());
  const [calls, torn] = [endpoint.calls(), `${JOURNAL}/${entries(p)[0]}`];
  p.write(torn, p.read(torn).slice(0, 40));
  assertPassed(await distill());
  assert.equal(endpoint.calls(), calls + 1);
  assertPassed(await distill(["--fresh"]));
  assert.equal(endpoint.calls(), 2 * calls + 1);
});

test("two runs at once both pass, and leave a whole journal", async (t) => {
  const { endpoint, distill } = await distilling(t, "anthropic", { delayMs: 30 });
  for (const run of await Promise.all([distill(), distill()])) assertPassed(run);
  const calls = endpoint.calls();
  assertPassed(await distill());
  assert.equal(endpoint.calls(), calls);
});

test("a run states its worst case, stops at its cap, and goes on from there", async (t) => {
  const { endpoint, distill } = await distilling(t, "openai", { version: "model-2026-01" });
  const capped = await distill(["--spend-calls", "7"]);
  assert.match(capped.stderr, /at most \d+ model calls.*cap of 7 calls/s);
  assert.deepEqual([capped.code, endpoint.calls()], [1, 7]);

  endpoint.version = "model-2026-06";
  const resumed = await distill();
  assertPassed(resumed);
  assert.match(resumed.stderr, /model-2026-01 and model-2026-06.*--fresh/);
  assert.equal(new Set(prompts(endpoint.requests)).size, endpoint.calls());
});
