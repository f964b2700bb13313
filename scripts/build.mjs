// `npm run build` makes everything in pkg/dist. `--dev` makes only an unoptimised engine and the bundles.
import { rmSync } from "node:fs";
import { bundle } from "./lib/bundle.mjs";
import { ensurePackages } from "./lib/setup.mjs";
import { buildSite } from "./lib/site.mjs";
import { dist } from "./lib/system.mjs";
import { generateTypes, writeDeclarations } from "./lib/types.mjs";
import { buildWasm } from "./lib/wasm.mjs";

const dev = process.argv.includes("--dev");

ensurePackages();
if (!dev) rmSync(dist, { recursive: true, force: true });
await buildWasm({ dev });
await bundle();
if (!dev) {
  generateTypes();
  await writeDeclarations();
  buildSite();
}
