import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { distilling, PROVIDERS } from "./support/distilling.mjs";
import { APIS } from "./support/endpoint.mjs";
import { DOCUMENT } from "./support/model.mjs";

const KEY = "sk-test-0123456789abcdef";
const SOON = { "retry-after-ms": "1" };

/** The fault, then the message over HTTP, then the message from a command if a command can fail so. */
const FAILURES = {
  "a 401": [{ status: 401 }, /answered 401.*LOADBEARING_API_KEY/, /exited with status 1.*401/],
  "endless 429s": [
    { status: 429, headers: SOON },
    /answered 429.*--concurrency.*Tried 2 times/,
    /status 1.*429/,
  ],
  "endless 500s": [{ status: 500, headers: SOON }, /answered 500.*Tried 2 times/, /status 1.*500/],
  HTML: ["html", /HTML page.*base URL/, /no JSON object/],
  prose: ["prose", /no JSON object.*too weak/, /no JSON object.*too weak/],
  "a cut-off reply": ["cut-off", /cut off twice.*too weak/, /cut off/],
  "a hang": ["hang", /timed out.*--timeout/, /timed out.*--timeout/],
  "a stream that stalls": ["stall", /timed out.*--timeout/],
  "a connection that breaks": ["drop", /cut off/],
  "an error in the stream": ["stream-error", /529.*Overloaded/],
};

function assertFailed(p, { code, stdout, stderr }, message) {
  assert.equal(code, 1, stderr);
  assert.match(stderr, message);
  assert.doesNotMatch(stdout + stderr, /PASS/);
  assert.equal(p.read("AGENTS.md"), DOCUMENT);
  assert.equal(p.exists(".loadbearing/proposals"), false);
}

for (const provider of PROVIDERS) {
  for (const [name, [failure, overHttp, fromCommand]] of Object.entries(FAILURES)) {
    const message = provider === "command" ? fromCommand : overHttp;
    if (!message) continue;
    test(`${name} ends in a clear message and exit 1 (${provider})`, async (t) => {
      const { p, distill } = await distilling(t, provider, { fault: () => failure });
      const waits = ["hang", "stall"].includes(failure);
      const flags = waits ? ["--timeout", "0.5", "--retries", "0"] : ["--retries", "1"];
      assertFailed(p, await distill([...flags, "--concurrency", "2"]), message);
    });
  }

  test(`a closed port ends in a clear message and exit 1 (${provider})`, async (t) => {
    const { p, endpoint, distill } = await distilling(t, provider);
    await endpoint.close();
    const message = provider === "command" ? /exited with status 1/ : /Could not connect.*server is running/;
    assertFailed(p, await distill(["--retries", "0"]), message);
  });
}

for (const role of ["extractor", "writer", "judge"]) {
  test(`a failure of the ${role} alone is never a pass`, async (t) => {
    const { p, distill } = await distilling(t, "openai", {
      fault: (call) => (call.role === role ? "prose" : undefined),
    });
    assertFailed(p, await distill(), new RegExp(`The ${role} .*too weak`));
  });
}

test("a command that does not exist is named as the cause", async (t) => {
  const { p } = await distilling(t, "command");
  const run = await p.run([
    "distill",
    "AGENTS.md",
    "--cases",
    "cases.json",
    "--command",
    "no-such-model-program",
  ]);
  assertFailed(p, run, /status 127.*no-such-model-program/);
});

for (const api of APIS) {
  test(`passing faults and a refused schema are overcome (${api})`, async (t) => {
    const passing = [
      { status: 429, headers: SOON },
      { status: 503, headers: SOON },
      "drop",
      "stream-error",
      "prose",
      "cut-off",
    ];
    const fault = ({ body }) => {
      const field = ["response_format", "output_config"].find((name) => body[name]);
      return field ? { status: 400, body: { error: `Unknown field ${field}` } } : passing.shift();
    };
    const { distill } = await distilling(t, api, { fault });
    const { code, stdout, stderr } = await distill();
    assert.deepEqual([code, passing], [0, []], stderr);
    assert.match(stdout, /PASS/);
  });

  test(`a key is sent only as the rules allow, and is never shown or stored (${api})`, async (t) => {
    const { p, endpoint, distill } = await distilling(t, api, { key: KEY });
    assertFailed(
      p,
      await distill([], { OPENAI_API_KEY: KEY, ANTHROPIC_API_KEY: KEY }),
      /No API key was sent/,
    );
    assert.deepEqual(
      endpoint.requests.filter((call) => call.key),
      [],
    );
    assertFailed(p, await distill([], { LOADBEARING_API_KEY: `${KEY}-old` }), /Incorrect API key: \[key\]/);

    const { code, stdout, stderr } = await distill([], { LOADBEARING_API_KEY: KEY });
    const files = readdirSync(p.root, { recursive: true, withFileTypes: true }).filter((entry) =>
      entry.isFile(),
    );
    const stored = files.map((entry) => readFileSync(join(entry.parentPath, entry.name), "utf8"));
    assert.deepEqual([code, [stdout, stderr, ...stored].some((text) => text.includes(KEY))], [0, false]);
  });
}

test("the user's config can name the endpoint, and a project's cannot", async (t) => {
  const { p, endpoint } = await distilling(t, "openai");
  const run = () => p.run(["distill", "AGENTS.md", "--cases", "cases.json"]);
  const config = `base_url = "${endpoint.url}"\nmodel = "small"\n[roles]\njudge = "large"\n`;
  assert.equal((await run()).code, 2);
  p.write(".loadbearing/config.toml", config);
  assertFailed(p, await run(), /cannot name an endpoint/);
  assert.equal(endpoint.calls(), 0);

  p.write(".loadbearing/config.toml", "concurrency = 1\n");
  p.write("../home/.config/loadbearing/config.toml", config);
  assert.equal((await run()).code, 0);
  assert.ok(endpoint.requests.every(({ role, model }) => model === (role === "judge" ? "large" : "small")));
  assert.equal(endpoint.mostInFlight, 1);
});
