// Paths and subprocesses for the build scripts.
import { spawnSync } from "node:child_process";
import { accessSync, constants, statSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

/** @typedef {import("node:child_process").SpawnSyncOptions} SpawnOptions */

export const root = fileURLToPath(new URL("../..", import.meta.url));
export const dist = join(root, "pkg/dist");
export const generated = join(root, "pkg/generated");
export const cache = resolve(
  process.env.LOADBEARING_CACHE ??
    join(process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache"), "loadbearing"),
);
export const target = resolve(root, process.env.CARGO_TARGET_DIR ?? "target");

const windows = process.platform === "win32";

/** @param {string} message */
export function say(message) {
  console.error(`> ${message}`);
}

/**
 * @param {string} message
 * @returns {never}
 */
export function fail(message) {
  console.error(`error: ${message}`);
  process.exit(1);
}

/**
 * The full path of a program on PATH.
 * @param {string} name
 */
export function which(name) {
  const names = windows ? [`${name}.exe`, `${name}.cmd`] : [name];
  const folders = (process.env.PATH ?? "").split(delimiter).filter(Boolean);
  return folders.flatMap((folder) => names.map((file) => join(folder, file))).find(isProgram);
}

/** @param {string} path */
function isProgram(path) {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** @param {string} folder */
export function prependToPath(folder) {
  process.env.PATH = `${folder}${delimiter}${process.env.PATH ?? ""}`;
}

/**
 * @param {string} program
 * @param {string[]} args
 * @param {SpawnOptions} [options]
 */
function spawn(program, args, options) {
  const shell = windows && (which(program)?.endsWith(".cmd") ?? false);
  return spawnSync(program, args, { cwd: root, shell, ...options });
}

/**
 * Whether the program succeeded. Its output goes to stderr, since `npm pack --json` owns stdout.
 * @param {string} program
 * @param {string[]} args
 * @param {SpawnOptions} [options]
 */
export function attempt(program, args, options = {}) {
  return spawn(program, args, { stdio: ["inherit", 2, 2], ...options }).status === 0;
}

/**
 * Ends this script if the program fails.
 * @param {string} program
 * @param {string[]} args
 * @param {SpawnOptions} [options]
 */
export function run(program, args, options) {
  if (!attempt(program, args, options))
    fail(`\`${[program, ...args].join(" ")}\` failed. See its output above.`);
}

/**
 * The program's standard output, or undefined if it is missing or fails.
 * @param {string} program
 * @param {string[]} args
 * @param {SpawnOptions} [options]
 */
export function output(program, args, options = {}) {
  const result = spawn(program, args, options);
  return result.status === 0 ? result.stdout.toString().trim() : undefined;
}
