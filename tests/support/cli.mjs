// Runs the built CLI in a temporary project with its own home folder.
import { execFileSync, spawn } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

export const checkout = fileURLToPath(new URL("../..", import.meta.url));
export const cliPath = join(checkout, "pkg/dist/cli.cjs");

const quote = (word) => `'${word.replaceAll("'", "'\\''")}'`;

/**
 * A project holding `files` (path to content), removed when the test `t` ends. With `git`, it is a
 * repository with those files committed. Nothing of the developer's own environment but PATH reaches it.
 */
export function project(t, files = {}, { git = false, bin = cliPath } = {}) {
  const scratch = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "loadbearing-test-")));
  const [root, home, tmp] = ["project", "home", "tmp"].map((name) => join(scratch, name));
  for (const folder of [root, home, tmp]) fs.mkdirSync(folder);
  const children = new Set();
  t.after(() => {
    for (const child of children) child.kill("SIGKILL");
    fs.rmSync(scratch, { recursive: true, force: true, maxRetries: 3 });
  });
  const env = { PATH: process.env.PATH, HOME: home, USERPROFILE: home, TMPDIR: tmp, LANG: "C.UTF-8" };

  const self = {
    root,
    home,
    tmp,
    env,
    path: (path) => join(root, path),
    exists: (path) => fs.existsSync(join(root, path)),
    read: (path) => fs.readFileSync(join(root, path), "utf8"),
    readJson: (path) => JSON.parse(self.read(path)),
    list: (path) => fs.readdirSync(join(root, path)).sort(),
    write(path, content) {
      fs.mkdirSync(dirname(join(root, path)), { recursive: true });
      fs.writeFileSync(join(root, path), content);
    },
    git(...args) {
      const author = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];
      return execFileSync("git", [...author, ...args], { cwd: root, env, encoding: "utf8", stdio: "pipe" });
    },

    /**
     * Starts the CLI. Options: `env`, `cwd` (in the project), `input`, `script` (another program for Node
     * to run), and `tty`, which runs it on a
     * pseudo-terminal where stderr joins stdout. Gives `{ child, waitFor(pattern), type(text), done }`.
     */
    start(args, { env: extra, cwd = ".", input, tty = false, script = bin } = {}) {
      const line = [process.execPath, script, ...args];
      const [program, ...rest] = tty ? onTerminal(line) : line;
      const child = spawn(program, rest, { cwd: join(root, cwd), env: { ...env, ...extra } });
      children.add(child);
      child.stdin.on("error", () => {});
      if (input !== undefined) child.stdin.write(input);
      if (!tty) child.stdin.end();
      return watch(child);
    },

    /** Runs the CLI to its end. Gives `{ code, signal, stdout, stderr, json }`; `json` parses stdout. */
    run: (args, options) => self.start(args, options).done,
  };

  for (const [path, content] of Object.entries(files)) self.write(path, content);
  if (git) {
    self.git("init", "--quiet", "--initial-branch=main");
    self.git("add", "--all");
    self.git("commit", "--quiet", "--allow-empty", "--message=Start");
  }
  return self;
}

function onTerminal(line) {
  if (process.platform === "darwin") return ["script", "-q", "/dev/null", ...line];
  return ["script", "-qefc", `exec ${line.map(quote).join(" ")}`, "/dev/null"];
}

function watch(child) {
  const output = { stdout: "", stderr: "" };
  let unread = "";
  let onOutput = () => {};
  for (const stream of ["stdout", "stderr"]) {
    child[stream].setEncoding("utf8").on("data", (text) => {
      output[stream] += text;
      unread += text;
      onOutput();
    });
  }
  const done = new Promise((resolve, reject) => {
    child.on("error", reject).on("close", (code, signal) => {
      const result = { code, signal, ...output };
      resolve(Object.defineProperty(result, "json", { get: () => JSON.parse(output.stdout) }));
    });
  });
  /** The next match in the output, after the previous one. */
  const waitFor = (pattern) =>
    new Promise((resolve, reject) => {
      onOutput = () => {
        const match = unread.match(pattern);
        if (!match) return;
        unread = unread.slice(match.index + match[0].length);
        onOutput = () => {};
        resolve(match);
      };
      onOutput();
      done.then(() =>
        reject(new Error(`It ended before printing ${pattern}:\n${output.stdout}${output.stderr}`)),
      );
    });
  return { child, done, waitFor, type: (text) => child.stdin.write(text) };
}
