// Finds what a build needs, and installs what is missing in the per-user cache.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { attempt, cache, fail, output, prependToPath, root, run, say, which } from "./system.mjs";

export const WASM_TARGET = "wasm32-unknown-unknown";
const RUST = "1.96";
const OLDEST_RUST_MINOR = 88;
const toolchain = join(cache, "toolchain");
const tools = join(cache, "tools");

/** Installs the locked npm packages unless they are all there. */
export function ensurePackages() {
  const { packages } = JSON.parse(readFileSync(join(root, "package-lock.json"), "utf8"));
  const direct = Object.keys({ ...packages[""].dependencies, ...packages[""].devDependencies });
  const isCurrent = (/** @type {string} */ name) => {
    const manifest = join(root, "node_modules", name, "package.json");
    const locked = packages[`node_modules/${name}`].version;
    return existsSync(manifest) && JSON.parse(readFileSync(manifest, "utf8")).version === locked;
  };
  if (!direct.every(isCurrent)) {
    say("Installing npm packages");
    // An outer `npm install --global` or `npm pack --dry-run` passes its flags down through the environment.
    const local = ["--global=false", "--location=project", "--dry-run=false", `--prefix=${root}`];
    run("npm", ["ci", "--ignore-scripts", "--include=dev", "--no-audit", "--no-fund", ...local]);
  }
  prependToPath(join(root, "node_modules/.bin"));
}

function canBuildWasm() {
  const minor = Number(output("rustc", ["--version"])?.match(/^rustc 1\.(\d+)/)?.[1]);
  const libraries = output("rustc", ["--print", "target-libdir", "--target", WASM_TARGET]);
  return minor >= OLDEST_RUST_MINOR && libraries !== undefined && existsSync(libraries);
}

/** Puts a Rust with the wasm32 target, and the matching wasm-bindgen, first on PATH. */
export function ensureRust() {
  if (!canBuildWasm()) prependToPath(join(toolchain, "bin"));
  if (!canBuildWasm()) installRust();
  prependToPath(join(tools, "bin"));
  const lock = readFileSync(join(root, "Cargo.lock"), "utf8");
  const version =
    lock.match(/name = "wasm-bindgen"\r?\nversion = "(.+)"/)?.[1] ??
    fail("Cargo.lock names no wasm-bindgen.");
  if (output("wasm-bindgen", ["--version"])?.split(" ")[1] !== version) {
    cargoInstall("wasm-bindgen-cli", ["--version", version, "--bin", "wasm-bindgen"]);
  }
}

function installRust() {
  if (which("micromamba")) {
    say(`Installing Rust ${RUST}, Trunk and Binaryen in ${toolchain}`);
    const packages = [`rust=${RUST}`, `rust-std-${WASM_TARGET}=${RUST}`, "trunk", "binaryen"];
    run("micromamba", [
      "create",
      "--yes",
      "--quiet",
      "--prefix",
      toolchain,
      "-c",
      "conda-forge",
      ...packages,
    ]);
  } else if (which("rustup")) {
    say(`Adding the ${WASM_TARGET} target with rustup`);
    attempt("rustup", ["target", "add", WASM_TARGET], { timeout: 300_000 });
  }
  if (!canBuildWasm()) {
    fail(
      `Building loadbearing needs Rust 1.${OLDEST_RUST_MINOR} or later with the ${WASM_TARGET} target. ` +
        `Install rustup (https://rustup.rs) and run \`rustup update && rustup target add ${WASM_TARGET}\`, ` +
        "or put micromamba on PATH. Then run this again.",
    );
  }
}

/**
 * @param {string} crate
 * @param {string[]} flags
 */
function cargoInstall(crate, flags) {
  say(`Building ${crate} in ${tools}. This takes a few minutes, once.`);
  // The tool runs for seconds, so optimising it fully would cost more than it saves.
  const env = { ...process.env, CARGO_PROFILE_RELEASE_OPT_LEVEL: "1", CARGO_PROFILE_RELEASE_LTO: "off" };
  run("cargo", ["install", "--force", "--root", tools, crate, ...flags], { env });
}

/** Trunk builds the site, and wasm-opt shrinks both modules. Call `ensureRust` first. */
export function ensureReleaseTools() {
  if (!which("trunk")) cargoInstall("trunk", ["--locked"]);
  if (!which("wasm-opt")) {
    say(`Installing Binaryen in ${tools}`);
    const local = ["--global=false", "--location=project", "--dry-run=false", `--prefix=${tools}`];
    run("npm", ["install", "--no-audit", "--no-fund", ...local, "binaryen@123"]);
    prependToPath(join(tools, "node_modules/.bin"));
  }
}
