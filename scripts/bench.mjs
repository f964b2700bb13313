// `npm run bench [NAME...]`: builds the package, then runs the files of tests/bench and prints one table.
import { readdirSync } from "node:fs";
import { availableParallelism, cpus, loadavg } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { Bench } from "../tests/support/bench.mjs";
import { bundle } from "./lib/bundle.mjs";
import { ensurePackages } from "./lib/setup.mjs";
import { fail, root, say } from "./lib/system.mjs";
import { buildWasm } from "./lib/wasm.mjs";

const folder = join(root, "tests/bench");
const known = readdirSync(folder).flatMap((file) => file.match(/^(.*)\.mjs$/)?.[1] ?? []);
const chosen = process.argv.length > 2 ? process.argv.slice(2) : known;
for (const name of chosen) {
  if (!known.includes(name)) fail(`There is no benchmark "${name}". There are: ${known.join(", ")}.`);
}

ensurePackages();
await buildWasm({ dev: false });
await bundle();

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
