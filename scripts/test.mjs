// `npm test`: builds the package, then runs the Rust tests and the Node tests.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { ensureChromium } from "./lib/chromium.mjs";
import { ensurePackages, ensureRust } from "./lib/setup.mjs";
import { attempt, root } from "./lib/system.mjs";

ensurePackages();
ensureRust();
await ensureChromium();
await import("./build.mjs");

const files = readdirSync(join(root, "tests"), { recursive: true, encoding: "utf8" }).filter((name) =>
  name.endsWith(".test.mjs"),
);
const nodeTests = files.sort().map((name) => join("tests", name));
const passed = [
  attempt("cargo", ["test", "--quiet", "-p", "loadbearing-core"], { stdio: "inherit" }),
  attempt(process.execPath, ["--test", "--test-reporter=spec", ...nodeTests], { stdio: "inherit" }),
];
process.exitCode = passed.every(Boolean) ? 0 : 1;
