// `npm start`: builds the web app and serves it. Arguments go to `loadbearing ui`.
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { bundle } from "./lib/bundle.mjs";
import { ensurePackages } from "./lib/setup.mjs";
import { buildSite } from "./lib/site.mjs";
import { dist } from "./lib/system.mjs";
import { buildWasm } from "./lib/wasm.mjs";

ensurePackages();
await buildWasm({ dev: false });
await bundle();
buildSite();
process.argv.splice(2, 0, "ui");
await import(pathToFileURL(join(dist, "cli.cjs")).href);
