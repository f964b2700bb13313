// Reading one huge transcript, and listing many.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { claudeRecords, jsonl, storeRun, uuid } from "../support/transcripts.mjs";

const MB = 1_000_000;
const OUTPUT = "src/bookings/service.ts:31: const total = nights * berth.cents; // é\n".repeat(60);

function run(cwd, id, rounds) {
  const round = [
    { user: "Carry on." },
    { agent: OUTPUT },
    { tool: "shell", input: "rg total", output: OUTPUT },
  ];
  return { id: uuid(id), cwd, startedMs: Date.now(), steps: Array(rounds).fill(round).flat() };
}

function hugeTranscript(bench) {
  const where = bench.project({ "AGENTS.md": "Be brief.\n" });
  const file = storeRun(where.home, "claude", run(where.root, "huge", 1));
  for (let part = 0; fs.statSync(file).size < 500 * MB; part++) {
    const records = claudeRecords(run(where.root, `part ${part}`, 500));
    fs.appendFileSync(file, jsonl(records.map((record) => ({ ...record, sessionId: uuid("huge") }))));
  }
  fs.appendFileSync(
    file,
    `${jsonl([{ type: "novel" }, { type: "user", message: { content: "The end." } }])}{"type":"us`,
  );
  const { ms, megabytes, stdout } = bench.peak(where, ["learn", "--dry-run", "--json"]);
  const { counts, prompts } = JSON.parse(stdout);
  assert.deepEqual([counts.torn_lines, counts.unknown_records], [1, 1]);
  assert.match(prompts[0].user, /user: The end\./);
  bench.row({
    work: "learn: read a 500 MB transcript, peak memory",
    value: megabytes,
    unit: "MB",
    atMost: 300,
  });
  bench.row({ work: "learn: read a 500 MB transcript", value: ms / 1000, unit: "s" });
}

async function manyTranscripts(bench) {
  // The long files are sparse. A listing that read their bodies would have to read 200 GB.
  const [short, long] = [0, 100 * MB].map((bytes) => {
    const where = bench.project({ "AGENTS.md": "Be brief.\n" });
    for (let index = 0; index < 2000; index++) {
      const file = storeRun(where.home, index % 2 ? "claude" : "codex", run(where.root, `run ${index}`, 1));
      if (bytes) fs.truncateSync(file, bytes);
    }
    return () =>
      assert.equal(JSON.parse(bench.cli(where, ["learn", "scan", "--json"]).stdout).transcripts.length, 2000);
  });
  const times = await bench.time({ short, long }, { runs: 5, warmUps: 1 });
  const work = "learn scan: list 2,000 transcripts of 100 MB";
  bench.row({ work, value: times.long, against: "of 10 KB", baseline: times.short, atMost: 2 });
}

export default async function (bench) {
  hugeTranscript(bench);
  await manyTranscripts(bench);
}
