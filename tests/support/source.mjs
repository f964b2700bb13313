import { join } from "node:path";
import { buildSync } from "esbuild";
import { checkout } from "./cli.mjs";

/** A file of pkg/src as a module that Node can import, for testing parts that the package does not export. */
export function sourceUrl(path) {
  const entryPoints = [join(checkout, "pkg/src", path)];
  const options = { bundle: true, write: false, format: "esm", platform: "node", packages: "external" };
  const [{ text }] = buildSync({ entryPoints, ...options }).outputFiles;
  return `data:text/javascript;base64,${Buffer.from(text).toString("base64")}`;
}
