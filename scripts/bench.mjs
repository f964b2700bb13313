// `npm run bench [NAME...]`: builds the package, then runs the files of tests/bench.
import { attempt } from "./lib/system.mjs";

await import("./build.mjs");

const args = ["tests/support/run-benchmarks.mjs", ...process.argv.slice(2)];
process.exitCode = attempt(process.execPath, args, { stdio: "inherit" }) ? 0 : 1;
