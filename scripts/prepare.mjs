// npm runs `prepare` before packing and when installing from a git URL, which need a build. It also
// runs it after a plain install in a checkout, which does not.
import { resolve } from "node:path";

const {
  npm_command: command = "",
  npm_config_local_prefix: project = "/",
  npm_config_global: isGlobal,
} = process.env;
const installsOwnPackages =
  !["pack", "publish"].includes(command) && isGlobal !== "true" && resolve(project) === process.cwd();

if (!installsOwnPackages) await import("./build.mjs");
