// Runs the files of tests/bench that the arguments name, or all, against the last build. Prints one table.
import { readdirSync } from "node:fs";
import { availableParallelism, cpus, loadavg } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { fail, root, say } from "../../scripts/lib/system.mjs";
import { Bench } from "./bench.mjs";

const folder = join(root, "tests/bench");
const known = readdirSync(folder).flatMap((file) => file.match(/^(.*)\.mjs$/)?.[1] ?? []);
const chosen = process.argv.length > 2 ? process.argv.slice(2) : known;
for (const name of chosen) {
  if (!known.includes(name)) fail(`There is no benchmark "${name}". There are: ${known.join(", ")}.`);
}

const load = loadavg()[0].toFixed(1);
const bench = new Bench();
for (const name of chosen) {
  say(`Measuring ${name}`);
  try {
    const { default: measure } = await import(pathToFileURL(join(folder, `${name}.mjs`)).href);
    await measure(bench);
  } catch (fault) {
    console.error(fault);
    bench.unmeasured(name, "it failed; see the output above");
  } finally {
    await bench.cleanUp();
  }
}

console.log(`${availableParallelism()} cores (${cpus()[0]?.model}), load ${load}, Node ${process.version}\n`);
console.log(bench.table());
process.exitCode = bench.allMet ? 0 : 1;
