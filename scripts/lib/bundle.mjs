// Bundles the TypeScript into the package's entries, and the module that the web app runs the engine with.
import { chmodSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { dist, generated, root } from "./system.mjs";

export async function bundle() {
  const { build } = await import("esbuild");
  const { version } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
  /**
   * @param {string} source
   * @param {string} file
   * @param {"node" | "browser"} platform
   * @param {import("esbuild").BuildOptions} [options]
   */
  const entry = (source, file, platform, options = {}) =>
    build({
      absWorkingDir: root,
      entryPoints: [source],
      outfile: join(dist, file),
      bundle: true,
      format: "esm",
      target: "es2022",
      platform,
      packages: "external",
      alias: {
        "#glue": join(generated, "glue.js"),
        "#platform": join(root, `pkg/src/${platform}/platform.ts`),
      },
      logLevel: "warning",
      ...options,
    });
  /** @type {import("esbuild").BuildOptions} */
  const commonJs = {
    format: "cjs",
    define: { VERSION: JSON.stringify(version), "import.meta.url": "moduleUrl" },
    banner: { js: '"use strict";\nconst moduleUrl = require("node:url").pathToFileURL(__filename).href;' },
  };
  await Promise.all([
    entry("pkg/src/index.ts", "node.js", "node"),
    entry("pkg/src/index.ts", "node.cjs", "node", commonJs),
    entry("pkg/src/index.ts", "browser.js", "browser"),
    entry("pkg/src/page.ts", "../generated/page.js", "browser"),
    // Node starts a CommonJS file sooner than an ES module.
    entry("pkg/src/cli/main.ts", "cli.cjs", "node", commonJs),
  ]);
  chmodSync(join(dist, "cli.cjs"), 0o755);
}
