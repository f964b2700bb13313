import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { check } from "loadbearing";
import { ensureRust, WASM_TARGET } from "../../scripts/lib/setup.mjs";
import { attempt, cache, root, run, target, which } from "../../scripts/lib/system.mjs";

const AGNIX = "agnix==0.59.3";

/** About one sentence in five gives a finding, which is denser than most real files. */
const section = (n) => `## Berth ${n}

The pontoon at berth ${n} floats on concrete, and it rises about three metres with each spring tide. Visitors
reach it by the north gate, where the harbour office keeps a **log** of arrivals in \`logs/berth-${n}.csv\`.

- Record the draught of each boat at berth ${n} with \`harbour log --berth ${n}\`.
- Don't raft a third boat against berth ${n}.
- Prefer the [long fenders](docs/fenders.md) for wooden hulls, and hang them from the rail.
- Never refuel while an engine runs at berth ${n}, because the vapour collects under the pontoon.

| Tide | Depth | Notes |
|---|---|---|
| Low | 2.1 m | Suits most of the visiting yachts |
| High | 5.2 m | The ramp is almost level |

\`\`\`sh
harbour report --berth ${n} --since yesterday --format table
\`\`\`

The water tap is at the landward end. Its hose is long enough for every boat on the inner side.

`;

function repeatTo(bytes, unit, head = "") {
  let text = head;
  for (let n = 1; text.length < bytes; n++) text += unit(n);
  return text;
}

const SHAPES = {
  prose: (bytes) => repeatTo(bytes, section),
  "one long line": (bytes) => repeatTo(bytes, (n) => `do not moor ${n} before dawn and bail as needed, `),
  "one table": (bytes) =>
    repeatTo(bytes, (n) => `| ${n} | Never raft here |\n`, "| Berth | Rule |\n|---|---|\n"),
  "deep lists": (bytes) =>
    repeatTo(bytes, (n) => `${"  ".repeat(n % 100 || 100).slice(2)}- Don't moor ${n}\n`),
  "unclosed brackets": (bytes) => "[".repeat(bytes),
};

function findAgnix() {
  const folder = join(cache, "agnix");
  const program = which("agnix") ?? join(folder, "bin/agnix");
  if (!existsSync(program)) {
    attempt("python3", ["-m", "venv", folder]);
    attempt(join(folder, "bin/pip"), ["install", "--quiet", AGNIX]);
  }
  return existsSync(program) ? program : undefined;
}

async function tree(bench) {
  const work = "`check` on 1,000 files of 8 KB, whole process";
  const agnix = findAgnix();
  if (!agnix) return bench.unmeasured(work, `put ${AGNIX} on PATH`);
  const files = Array.from({ length: 1000 }, (_, n) => {
    const body = repeatTo(8000, (part) => section(n * 20 + part));
    if (n % 2) return [`packages/p${n}/${n % 4 === 1 ? "AGENTS" : "CLAUDE"}.md`, body];
    return [
      `.claude/skills/s${n}/SKILL.md`,
      `---\nname: s${n}\ndescription: Use when mooring.\n---\n\n${body}`,
    ];
  });
  const where = bench.project(Object.fromEntries(files), { git: true });
  const { ours, theirs } = await bench.time(
    {
      ours: () => assert.match(bench.cli(where, ["check"]).stdout.slice(-500), /Checked 1000 files/),
      theirs: () => bench.exec(where, agnix, ["."], { codes: [0, 1] }),
    },
    { runs: 5, warmUps: 1 },
  );
  bench.row({ work, value: ours, against: "agnix", baseline: theirs, atMost: 1 });
}

async function warm(bench) {
  ensureRust();
  const folder = join(target, "bare-parse");
  const manifest = join(root, "tests/bench/bare-parse/Cargo.toml");
  run("cargo", [
    "build",
    "--release",
    "--target",
    WASM_TARGET,
    "--manifest-path",
    manifest,
    "--target-dir",
    folder,
  ]);
  const module = readFileSync(join(folder, WASM_TARGET, "release/bare_parse.wasm"));
  const { push, parse } = (await WebAssembly.instantiate(module)).instance.exports;
  const text = SHAPES.prose(45_000);
  for (const character of text) push(character.codePointAt(0));
  const { ours, bare } = await bench.time(
    { ours: () => check(text), bare: parse },
    { runs: 201, warmUps: 200 },
  );
  const work = "`check(text)` on 45 KB, warm";
  bench.row({ work, value: ours, against: "pulldown-cmark's bare parse", baseline: bare, atMost: 25 });
}

async function scaling(bench) {
  const where = bench.project();
  for (const [shape, make] of Object.entries(SHAPES)) {
    const [large, small] = [make(450_000), make(45_000)];
    const times = await bench.time({ large: () => check(large), small: () => check(small) }, { runs: 11 });
    const [work, against] = [`\`check\` on 450 KB of ${shape}`, "45 KB"];
    bench.row({ work: `${work}, warm`, value: times.large, against, baseline: times.small, atMost: 25 });
    const [value, baseline] = [large, small].map((text) => {
      where.write("AGENTS.md", text);
      return bench.peak(where, ["check", "AGENTS.md"]).megabytes;
    });
    bench.row({
      work: `${work}, peak memory of the process`,
      value,
      unit: "MB",
      against,
      baseline,
      atMost: 12,
    });
  }
}

export default async function (bench) {
  await tree(bench);
  await warm(bench);
  await scaling(bench);
}
