import assert from "node:assert/strict";
import { startEndpoint } from "../support/endpoint.mjs";
import { CASES, DOCUMENT, scriptedModel } from "../support/model.mjs";

const DELAY_MS = 1000;
/** The calls of one round that each need the one before. */
const CHAIN = ["runner", "extractor", "writer", "runner", "judge"];

export default async function (bench) {
  const cases = Array.from({ length: 12 }, (_, index) => {
    const like = CASES.cases[index % 4];
    return { ...like, id: `T${index + 1}`, input: `${like.input} Lot ${index + 1}.` };
  });
  const where = bench.project({
    "AGENTS.md": DOCUMENT,
    "cases.json": JSON.stringify({ cases, user_confirmed: true }),
  });
  const endpoint = await startEndpoint({ reply: scriptedModel(), delayMs: DELAY_MS });
  bench.after(() => endpoint.close());
  const args = [
    "distill",
    "AGENTS.md",
    "--cases",
    "cases.json",
    "--rounds",
    "1",
    "--concurrency",
    "12",
    "--fresh",
  ];

  const distill = async () => {
    endpoint.requests.length = 0;
    const { code, stderr } = await where.run([...args, ...endpoint.flags()]);
    assert.equal(code, 0, stderr);
    const roles = endpoint.requests.map(({ role }) => role);
    assert.deepEqual(
      roles.filter((role, index) => role !== roles[index - 1]),
      CHAIN,
    );
  };
  const times = await bench.time({ distill }, { runs: 3, warmUps: 0 });
  bench.row({
    work: `\`distill\`, 12 cases at concurrency 12, ${endpoint.calls()} calls, whole process`,
    value: times.distill,
    against: `a chain of ${CHAIN.length} calls of ${DELAY_MS} ms`,
    baseline: CHAIN.length * DELAY_MS,
    atMost: 1.15,
  });
}
