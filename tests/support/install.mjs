// The package as users get it: packed or cloned from a copy of this checkout, and installed elsewhere.
import { execFile } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { createServer } from "node:http";
import { delimiter, dirname, extname, join } from "node:path";
import { promisify } from "node:util";
import { checkout, project } from "./cli.mjs";

/** `npm test` describes this checkout to its children. A user's shell would not. */
const INHERITED = /^(npm_(?!config_(cache|registry|userconfig)$).*|INIT_CWD|NODE_TEST_CONTEXT)$/;
const userEnvironment = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !INHERITED.test(name)),
);

export function exec(cwd, program, args, env = userEnvironment) {
  return promisify(execFile)(program, args, { cwd, env, maxBuffer: 2 ** 26 }).catch((fault) => {
    fault.message += fault.stdout;
    throw fault;
  });
}

/** A repository of this checkout's files as they are now, with nothing built. */
export async function sourceRepository(t) {
  const { stdout } = await exec(checkout, "git", [
    "ls-files",
    "-z",
    "--cached",
    "--others",
    "--exclude-standard",
  ]);
  const source = project(t);
  for (const path of stdout.split("\0").filter((path) => path && fs.existsSync(join(checkout, path)))) {
    fs.cpSync(join(checkout, path), source.path(path), { verbatimSymlinks: true });
  }
  source.git("init", "--quiet");
  source.git("add", "--all", "--force");
  source.git("commit", "--quiet", "--message=Snapshot");
  return source;
}

/** A PATH of the few programs that a user without Rust has, linked into `folder`. */
function pathWithoutRust(folder) {
  const programs = ["npm", "git", "sh", "env", "mktemp", "rm"];
  const folders = [dirname(process.execPath), ...process.env.PATH.split(delimiter)];
  fs.mkdirSync(folder);
  fs.symlinkSync(process.execPath, join(folder, "node"));
  for (const name of programs) {
    fs.symlinkSync(folders.map((at) => join(at, name)).find(fs.existsSync), join(folder, name));
  }
  return folder;
}

/** A new project that has installed `spec`. Its CLI runs with no Rust on PATH; so does npm, unless `builds`. */
export async function install(t, spec, { builds = false } = {}) {
  const files = { "package.json": '{ "private": true, "type": "module" }', ".gitignore": "node_modules\n" };
  const app = project(t, files, { git: true, bin: "node_modules/.bin/loadbearing" });
  app.env.PATH = pathWithoutRust(join(app.home, "bin"));
  const env = builds ? userEnvironment : { ...userEnvironment, PATH: app.env.PATH };
  await exec(app.root, "npm", ["install", "--no-audit", "--no-fund", "--prefer-offline", spec], env);
  return app;
}

/** A static server that knows no type for `.wasm`, as many do not. Gives its URL. */
export async function serveFolder(t, folder) {
  const types = { ".html": "text/html", ".js": "text/javascript" };
  const server = createServer(async ({ url }, response) => {
    const path = join(folder, new URL(url, "http://localhost").pathname);
    const body = await fs.promises.readFile(path).catch(() => undefined);
    response.writeHead(body ? 200 : 404, { "content-type": types[extname(path)] ?? "text/plain" }).end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}/`;
}
