// `node scripts/record-demo.mjs FOLDER`: makes the demo's cases and recording from a project in which
// the demo's document, as AGENTS.md, has been through `cases`, `confirm` and `distill`.
import { copyFileSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fail, root, say } from "./lib/system.mjs";

const folder = process.argv[2] ?? fail("Name the folder in which the demo's document was distilled.");
const journal = join(folder, ".loadbearing/journal");
const demo = join(root, "core/src/demo");

/** @type {{ prompt: string, role: string, model: string }[]} */
const entries = readdirSync(journal)
  .filter((name) => name.endsWith(".json"))
  .map((name) => JSON.parse(readFileSync(join(journal, name), "utf8")));
const replies = entries
  .filter(({ role }) => role !== "deriver")
  .sort((a, b) => (a.prompt < b.prompt ? -1 : 1));
const models = Object.fromEntries(replies.map(({ role, model }) => [role, model]));

const lines = [{ version: 1, models }, ...replies].map((line) => `${JSON.stringify(line)}\n`);
writeFileSync(join(demo, "recording.jsonl"), lines.join(""));
copyFileSync(join(folder, ".loadbearing/cases/AGENTS.md.json"), join(demo, "cases.json"));
say(`Recorded ${replies.length} replies.`);
