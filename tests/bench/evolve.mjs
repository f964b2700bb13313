import assert from "node:assert/strict";
import { jsonLines } from "../support/evolve.mjs";

const RULES = 200;
const rule = (number) => `Rule number ${number} applies`;
const TEXT = `# Rules\n\n${Array.from({ length: RULES }, (_, number) => `- ${rule(number)}.\n`).join("")}`;

/** Ten outcomes a build, a minute apart, spread over the rules. */
function outcomes(count) {
  const line = (_, index) => ({
    build: `build-${Math.floor(index / 10)}`,
    at: new Date(Date.UTC(2026, 0, 1) + index * 60_000).toISOString(),
    path: "AGENTS.md",
    block: rule((index * 7) % RULES),
    signal: index % 3 ? "honored" : "violation",
    role: "reviewer",
  });
  return jsonLines(Array.from({ length: count }, line));
}

export default async function (bench) {
  const scoring = (count) => {
    const where = bench.project({ "AGENTS.md": TEXT, ".loadbearing/outcomes.jsonl": outcomes(count) });
    const { scores } = JSON.parse(bench.cli(where, ["evolve", "scores", "--json"]).stdout);
    assert.equal(scores.flatMap((score) => score.contributing_builds).length, count);
    return () => bench.cli(where, ["evolve", "scores"]);
  };
  const times = await bench.time(
    { small: scoring(10_000), large: scoring(100_000) },
    { runs: 5, warmUps: 0 },
  );
  bench.row({
    work: "`evolve scores`, 100,000 outcomes",
    value: times.large,
    against: "10,000 outcomes",
    baseline: times.small,
    atMost: 15,
  });
}
