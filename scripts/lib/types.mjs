// Generates the TypeScript types of the command table from Rust.
import { copyFileSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ensureRust } from "./setup.mjs";
import { CORE_INPUTS, cached } from "./steps.mjs";
import { dist, fail, generated, output, root } from "./system.mjs";

const CARGO_RUN = [
  "run",
  "--quiet",
  "-p",
  "loadbearing-core",
  "--features",
  "ts",
  "--example",
  "export_types",
];

/** @param {string} folder */
function declarations(folder) {
  const files = readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((name) =>
    name.endsWith(".ts"),
  );
  const text = files.sort().map((name) => readFileSync(join(folder, name), "utf8"));
  // Values cross as JSON, where a 64-bit integer is a plain number.
  return text
    .join("")
    .replace(/^(import type|\/\/ This file was generated).*\n/gm, "")
    .replace(/\bbigint\b/g, "number");
}

/** @param {string} rows */
function commandTable(rows) {
  const members = rows
    .split("\n")
    .filter(Boolean)
    .map((row) => {
      const [name, request, outcome] = row.split("\t");
      return `  ${JSON.stringify(name)}: { request: ${request}; outcome: ${outcome} };\n`;
    });
  return `export interface Commands {\n${members.join("")}}\n`;
}

/** One file that declares the public API and only the types that it reaches. */
export async function writeDeclarations() {
  const { generateDtsBundle } = await import("dts-bundle-generator");
  const entry = {
    filePath: join(root, "pkg/src/index.ts"),
    output: { noBanner: true, exportReferencedTypes: false },
  };
  const [text = ""] = generateDtsBundle([entry], { preferredConfigPath: join(root, "pkg/tsconfig.json") });
  for (const name of ["index.d.ts", "index.d.cts"]) writeFileSync(join(dist, name), text);
}

export function generateTypes() {
  const folder = cached("types", [...CORE_INPUTS, "scripts/lib/types.mjs"], (folder) => {
    ensureRust();
    const parts = join(folder, "parts");
    const rows =
      output("cargo", [...CARGO_RUN, "--", parts], { stdio: ["ignore", "pipe", "inherit"] }) ??
      fail("The types could not be generated. See the output above.");
    const heading = "// Generated from the Rust types by `npm run types`.\n";
    writeFileSync(join(folder, "types.ts"), `${heading}${declarations(parts)}\n${commandTable(rows)}`);
    rmSync(parts, { recursive: true });
  });
  mkdirSync(generated, { recursive: true });
  copyFileSync(join(folder, "types.ts"), join(generated, "types.ts"));
}
