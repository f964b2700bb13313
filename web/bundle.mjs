// Trunk runs this to add the scripts, the styles and the package's engine to the site.
import { copyFileSync, existsSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { dist, fail, generated, root } from "../scripts/lib/system.mjs";

const site = process.env.TRUNK_STAGING_DIR ?? fail("Trunk runs this script. Use `npm run build`.");
const engine = join(dist, "loadbearing.wasm");

if (!existsSync(engine)) fail("The site needs the engine. Run `npm run build:dev` first.");
copyFileSync(engine, join(site, "loadbearing.wasm"));
copyFileSync(join(root, "web/icon.svg"), join(site, "icon.svg"));

await build({
  absWorkingDir: root,
  entryPoints: ["web/ts/start.ts", "web/ts/bridge.ts", "web/style/main.css"],
  entryNames: "[name]",
  outdir: site,
  bundle: true,
  splitting: true,
  minify: true,
  format: "esm",
  target: "es2022",
  external: ["./loadbearing-web.js"],
  alias: { "#engine": join(generated, "page.js") },
  logLevel: "warning",
});
