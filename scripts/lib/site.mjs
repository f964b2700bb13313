// Builds the web app with Trunk and puts it in the package, where `loadbearing ui` serves it.
import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { ensureReleaseTools, ensureRust } from "./setup.mjs";
import { CORE_INPUTS, cached } from "./steps.mjs";
import { dist, run } from "./system.mjs";

const INPUTS = [
  ...CORE_INPUTS,
  "web",
  "index.html",
  "Trunk.toml",
  "package-lock.json",
  "pkg/generated/page.js",
  "pkg/dist/loadbearing.wasm",
  "scripts/lib/site.mjs",
];

export function buildSite() {
  const folder = cached("site", INPUTS, (folder) => {
    ensureRust();
    ensureReleaseTools();
    // Offline, Trunk uses the tools on PATH instead of downloading its own.
    run("cargo", ["fetch"]);
    run("trunk", ["build", "--release", "--offline", "--dist", folder]);
  });
  rmSync(join(dist, "site"), { recursive: true, force: true });
  cpSync(folder, join(dist, "site"), { recursive: true });
}
