// Slow build steps are cached by the content of their inputs, so a second checkout reuses them too.
import { createHash } from "node:crypto";
import * as fs from "node:fs";
import { join, relative } from "node:path";
import { cache, fail, root, say } from "./system.mjs";

const KEPT_BUILDS = 6;
const DERIVED = new Set(["generated", "node_modules", "target", "dist"]);

/**
 * @param {string} path
 * @returns {string[]}
 */
function filesUnder(path) {
  const stat = fs.statSync(path, { throwIfNoEntry: false });
  if (!stat?.isDirectory()) return stat ? [path] : [];
  const names = fs.readdirSync(path).filter((name) => !DERIVED.has(name));
  return names.sort().flatMap((name) => filesUnder(join(path, name)));
}

/** @param {string[]} inputs */
function fingerprint(inputs) {
  const hash = createHash("sha256");
  for (const file of inputs.flatMap((input) => filesUnder(join(root, input)))) {
    const bytes = fs.readFileSync(file);
    hash.update(`${relative(root, file)}\0${bytes.length}\0`).update(bytes);
  }
  return hash.digest("hex").slice(0, 24);
}

/**
 * The folder that `make(folder)` filled for these inputs, now or in an earlier build.
 * @param {string} name
 * @param {string[]} inputs
 * @param {(folder: string) => void} make
 */
export function cached(name, inputs, make) {
  const builds = join(cache, "builds", name);
  const folder = join(builds, fingerprint(inputs));
  if (fs.existsSync(folder)) {
    fs.utimesSync(folder, new Date(), new Date());
    return folder;
  }
  say(`Building the ${name}`);
  fs.mkdirSync(builds, { recursive: true });
  const draft = fs.mkdtempSync(join(cache, "builds", ".draft-"));
  process.once("exit", () => fs.rmSync(draft, { recursive: true, force: true }));
  fs.chmodSync(draft, 0o755);
  make(draft);
  if (join(builds, fingerprint(inputs)) !== folder)
    fail(`The sources of the ${name} changed meanwhile. Build again.`);
  if (!fs.existsSync(folder)) fs.renameSync(draft, folder);
  prune(builds);
  return folder;
}

/** @param {string} builds */
function prune(builds) {
  const folders = fs.readdirSync(builds).map((name) => join(builds, name));
  folders.sort((a, b) => fs.statSync(b).mtimeMs - fs.statSync(a).mtimeMs);
  for (const folder of folders.slice(KEPT_BUILDS)) fs.rmSync(folder, { recursive: true, force: true });
}

/** What every Rust build reads. */
export const CORE_INPUTS = ["Cargo.toml", "Cargo.lock", ".cargo", "core"];
