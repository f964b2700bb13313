// Builds the package's WebAssembly module and its JavaScript glue.
import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ensureReleaseTools, ensureRust, WASM_TARGET } from "./setup.mjs";
import { CORE_INPUTS, cached } from "./steps.mjs";
import { dist, generated, run, target } from "./system.mjs";

const MODULE = "loadbearing_bg.wasm";

/**
 * @param {string} profile
 * @param {string} folder
 */
function compile(profile, folder) {
  ensureRust();
  run("cargo", ["build", "-p", "loadbearing-wasm", "--target", WASM_TARGET, "--profile", profile]);
  const built = join(target, WASM_TARGET, profile === "dev" ? "debug" : profile, "loadbearing_wasm.wasm");
  const flags = ["--target", "web", "--no-typescript", "--omit-default-module-path"];
  run("wasm-bindgen", [built, ...flags, "--out-name", "loadbearing", "--out-dir", folder]);
  return folder;
}

function compileRelease() {
  const inputs = [...CORE_INPUTS, "pkg/Cargo.toml", "pkg/wasm", "scripts/lib/wasm.mjs"];
  return cached("engine", inputs, (folder) => {
    compile("engine", folder);
    ensureReleaseTools();
    const module = join(folder, MODULE);
    run("wasm-opt", [
      module,
      "-O2",
      "--enable-bulk-memory",
      "--enable-nontrapping-float-to-int",
      "-o",
      module,
    ]);
  });
}

/**
 * wasm-bindgen's glue serves one instance. Inside a function, it serves one for each call.
 * @param {string} glue
 */
async function asFactory(glue) {
  const { transform } = await import("esbuild");
  const { code } = await transform(glue, { format: "iife", globalName: "glue" });
  return `export function createGlue(recordPanic) {\n${code}return glue;\n}\n`;
}

/** @param {{ dev: boolean }} options */
export async function buildWasm({ dev }) {
  const folder = dev ? compile("dev", join(target, "bindgen")) : compileRelease();
  for (const output of [dist, generated]) mkdirSync(output, { recursive: true });
  copyFileSync(join(folder, MODULE), join(dist, "loadbearing.wasm"));
  writeFileSync(
    join(generated, "glue.js"),
    await asFactory(readFileSync(join(folder, "loadbearing.js"), "utf8")),
  );
}
