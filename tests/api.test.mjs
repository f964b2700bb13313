import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { check, confirmCases, deriveCases, distill, LoadbearingError } from "loadbearing";
import { APIS, startEndpoint } from "./support/endpoint.mjs";
import { CASES, DOCUMENT, harmfulWriter, scriptedModel } from "./support/model.mjs";

const cases = await confirmCases(DOCUMENT, CASES);

function modelFunction(overrides) {
  const reply = scriptedModel(overrides);
  const model = async ({ role, system, user }) => {
    model.calls += 1;
    return JSON.parse(reply(role, system, user));
  };
  return Object.assign(model, { calls: 0 });
}

async function endpointFor(t, options) {
  const endpoint = await startEndpoint({ reply: scriptedModel(), ...options });
  t.after(() => endpoint.close());
  return endpoint;
}

const failure =
  (kind, code, message = /./) =>
  (error) => {
    assert.ok(error instanceof LoadbearingError, error);
    assert.deepEqual([error.kind, error.code], [kind, code ?? error.code], error.message);
    assert.match(error.message, message);
    return true;
  };

for (const api of APIS) {
  test(`a text goes from drafted cases to a smaller text (${api})`, async (t) => {
    const endpoint = await endpointFor(t, { key: "sesame" });
    const events = [];
    const options = {
      model: { baseUrl: endpoint.url, name: "scripted", api, apiKey: "sesame" },
      onProgress: (event) => events.push(event.type),
    };
    const draft = await deriveCases(DOCUMENT, options);
    assert.equal(draft.user_confirmed, false);
    const result = await distill(DOCUMENT, { ...options, cases: await confirmCases(DOCUMENT, draft) });
    assert.equal(result.report.verdict, "PASS");
    assert.ok(result.text.includes("scale read") && !result.text.includes("brass"));
    assert.match(result.markdown, /PASS/);
    assert.match(result.html, /^<!doctype html>/i);
    assert.ok(!JSON.stringify(result).includes("sesame"));
    assert.equal(events[0], "estimate");
    assert.ok(events.includes("cell") && events.includes("round"));
  });
}

test("a FAIL is a result, with no text", async () => {
  const { text, report } = await distill(DOCUMENT, {
    cases,
    model: modelFunction({ writer: harmfulWriter }),
  });
  assert.deepEqual([text, report.verdict], [null, "FAIL"]);
});

test("a BOM and CRLF line endings come back as they went in", async () => {
  const source = `\uFEFF${DOCUMENT.replaceAll("\n", "\r\n")}`;
  const { text } = await distill(source, { cases, model: modelFunction() });
  assert.ok(text.startsWith("\uFEFF# Orchard ledger\r\n"));
  assert.doesNotMatch(text, /[^\r]\n/);
});

test("sections that are moved out come back as files", async () => {
  const { text, files } = await distill(DOCUMENT, { cases, model: modelFunction(), extract: true });
  const [[path, moved]] = Object.entries(files);
  assert.ok(text.includes(path) && moved.includes("dead wood") && !text.includes("dead wood"));
});

test("cases that are unconfirmed, or edited since, reach no model", async () => {
  const model = modelFunction();
  await assert.rejects(distill(DOCUMENT, { cases: CASES, model }), failure("input", "cases-unconfirmed"));
  const edited = structuredClone(cases);
  edited.cases[0].input += "!";
  await assert.rejects(distill(DOCUMENT, { cases: edited, model }), failure("input", "cases-changed"));
  assert.equal(model.calls, 0);
});

test("a journal carries a stopped run's replies into the next", async () => {
  const [whole, model, journal] = [modelFunction(), modelFunction(), new Map()];
  await distill(DOCUMENT, { cases, model: whole });
  await assert.rejects(distill(DOCUMENT, { cases, model, journal, spendCalls: 4 }), failure("spend-cap"));
  assert.equal(journal.size, 4);
  await distill(DOCUMENT, { cases, model, journal });
  await distill(DOCUMENT, { cases, model, journal });
  assert.equal(model.calls, whole.calls);
});

test("an abort rejects at once and stops the calls in flight", { timeout: 60_000 }, async () => {
  const controller = new AbortController();
  const signals = [];
  const model = ({ signal }) => {
    signals.push(signal);
    setImmediate(() => controller.abort());
    return once(signal, "abort");
  };
  const options = { cases, model, signal: controller.signal };
  await assert.rejects(distill(DOCUMENT, options), failure("cancelled", "cancelled"));
  assert.ok(signals.length > 0 && signals.every((signal) => signal.aborted));
  const before = signals.length;
  await assert.rejects(distill(DOCUMENT, options), failure("cancelled", "cancelled"));
  assert.equal(signals.length, before);
});

test("each kind of failure is typed, and leaves the module usable", async (t) => {
  const endpoint = await endpointFor(t, { key: "sesame" });
  const model = modelFunction();
  const run = (options) => () => distill(DOCUMENT, { cases, model, retries: 0, ...options });
  const own = new Error("mine");
  const raise = () => {
    throw own;
  };
  for (const [call, expected] of [
    [() => check(42), failure("usage", "usage", /as a string/)],
    [() => check("a".repeat(2 ** 22 + 1)), failure("input", undefined, /4 MiB/)],
    [() => check("a", { client: "other" }), failure("usage")],
    [() => distill(DOCUMENT), failure("usage")],
    [run({ model: "name" }), failure("usage", "usage", /`model` must be/)],
    [run({ spend_calls: 1 }), failure("usage", "usage", /no option "spend_calls"/)],
    [run({ spendCalls: Number.NaN }), failure("usage", "usage", /NaN/)],
    [run({ cases: undefined }), failure("usage", "usage", /confirmCases/)],
    [run({ model: raise }), failure("model", undefined, /mine/)],
    [run({ model: async () => {} }), failure("model", undefined, /returned nothing/)],
    [run({ model: { baseUrl: endpoint.url, name: "scripted" } }), failure("model", undefined, /401/)],
    [run({ onProgress: raise }), (error) => error === own],
  ]) {
    await assert.rejects(call, expected);
    assert.equal((await check("Hello.")).size.characters, 6);
  }
});

test("calls at the same time keep to their own texts", async () => {
  const texts = Array.from({ length: 12 }, (_, length) => "a".repeat(length));
  const running = distill(DOCUMENT, { cases, model: modelFunction() });
  const sizes = (await Promise.all(texts.map((text) => check(text)))).map(({ size }) => size.characters);
  assert.deepEqual(sizes, [...texts.keys()]);
  assert.equal((await running).report.verdict, "PASS");
});

test("after a trap, the next call gets a new instance", async () => {
  const { Session, loadEngineFrom } = await import("../pkg/generated/page.js");
  const engine = readFileSync(new URL("../pkg/dist/loadbearing.wasm", import.meta.url));
  loadEngineFrom(URL.createObjectURL(new Blob([engine])));
  // An exception that unwinds through the engine leaves it as a trap does.
  const cancelled = () => {
    throw new WebAssembly.RuntimeError("unreachable");
  };
  const broken = await Session.open({ cancelled, complete: async () => "{}" });
  broken.write("AGENTS.md", DOCUMENT);
  await assert.rejects(broken.call("cases", { file: "AGENTS.md", model: { callback: true } }), {
    code: "trap",
  });
  await assert.rejects(broken.call("explain", {}), { code: "trap" });
  broken.close();
  assert.ok((await (await Session.open({})).call("explain", {})).value.codes.length > 0);
});
