import { DOCUMENT } from "../support/model.mjs";

export default async function (bench) {
  const where = bench.project(
    { "AGENTS.md": `${DOCUMENT}\nDon't guess a weight.\n\n`.repeat(8) },
    { git: true },
  );
  const { check, node } = await bench.time(
    {
      check: () => bench.cli(where, ["check", "AGENTS.md"]),
      node: () => bench.exec(where, process.execPath, ["-e", "0"]),
    },
    { runs: 41 },
  );
  const work = "`check` on one 6 KB file, whole process";
  bench.row({ work, value: check, against: "`node -e 0`", baseline: node, atMost: 3 });
}
