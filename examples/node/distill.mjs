// Usage: node distill.mjs FILE BASE_URL MODEL, with any key in LOADBEARING_API_KEY.
// Drafts cases, asks you to approve them, and prints a smaller file if one passes.
import { readFile } from "node:fs/promises";
import { createInterface } from "node:readline/promises";
import { confirmCases, deriveCases, distill } from "loadbearing";

const [path, baseUrl, name] = process.argv.slice(2);
if (!path || !baseUrl || !name) throw new Error("Usage: node distill.mjs FILE BASE_URL MODEL");
const text = await readFile(path, "utf8");
/** @type {import("loadbearing").RunOptions} */
const options = {
  model: { baseUrl, name, apiKey: process.env.LOADBEARING_API_KEY },
  spendCalls: 300,
  onProgress: (event) => "message" in event && console.error(event.message),
};

const draft = await deriveCases(text, options);
for (const { type, input } of draft.cases) console.error(`${type}: ${JSON.stringify(input)}`);

const terminal = createInterface({ input: process.stdin, output: process.stderr });
const answer = await terminal.question("Do these cover what you rely on the file for? (y/n) ");
terminal.close();
if (answer !== "y") process.exit(1);

const result = await distill(text, { ...options, cases: await confirmCases(text, draft) });
if (result.text === null) process.exit(3);
process.stdout.write(result.text);
