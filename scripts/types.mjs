// `npm run types`: writes pkg/generated/types.ts, then checks the TypeScript against it.
import { ensurePackages } from "./lib/setup.mjs";
import { run } from "./lib/system.mjs";
import { generateTypes } from "./lib/types.mjs";

ensurePackages();
generateTypes();
for (const folder of ["pkg", "web", "scripts"]) run("tsc", ["--project", folder]);
