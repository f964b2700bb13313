// `npm run lint`: formatters, linters and the type checker. It runs them all, then fails if any did.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { ensurePackages, ensureRust, WASM_TARGET } from "./lib/setup.mjs";
import { attempt, fail, root, say } from "./lib/system.mjs";
import { generateTypes } from "./lib/types.mjs";

ensurePackages();
ensureRust();
await generateTypes();

const deny = "--all-targets --all-features -- -D warnings";
const typed = ["pkg", "web"].filter((folder) => existsSync(join(root, folder, "tsconfig.json")));
const checks = [
  "cargo fmt --all --check",
  `cargo clippy -p loadbearing-core ${deny}`,
  `cargo clippy -p loadbearing-wasm -p loadbearing-web --target ${WASM_TARGET} ${deny}`,
  "biome check --error-on-warnings",
  ...typed.map((folder) => `tsc --project ${folder}`),
];

const failed = checks.filter((line) => {
  say(line);
  const [program, ...args] = line.split(" ");
  return !attempt(program, args);
});
if (failed.length > 0) fail(`These checks failed:\n  ${failed.join("\n  ")}`);
