// `npm run lint`: formatters, linters and the type checker. It runs them all, then fails if any did.
import { ensurePackages, ensureRust, WASM_TARGET } from "./lib/setup.mjs";
import { attempt, fail, say } from "./lib/system.mjs";
import { generateTypes } from "./lib/types.mjs";

ensurePackages();
ensureRust();
generateTypes();

const deny = "--all-targets --all-features -- -D warnings";
const checks = [
  "cargo fmt --all --check",
  `cargo clippy -p loadbearing-core ${deny}`,
  `cargo clippy -p loadbearing-wasm -p loadbearing-web --target ${WASM_TARGET} ${deny}`,
  "biome check --error-on-warnings",
  "tsc --project pkg",
  "tsc --project web",
  "tsc --project scripts",
];

const failed = checks.filter((line) => {
  say(line);
  const [program = "", ...args] = line.split(" ");
  return !attempt(program, args);
});
if (failed.length > 0) fail(`These checks failed:\n  ${failed.join("\n  ")}`);
