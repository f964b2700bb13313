import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { checkout, cliPath, project } from "./support/cli.mjs";
import { sourceUrl } from "./support/source.mjs";

const { printable } = await import(sourceUrl("cli/terminal.ts"));

test("--version is the package's", async (t) => {
  const { version } = JSON.parse(readFileSync(join(checkout, "package.json"), "utf8"));
  assert.equal((await project(t).run(["--version"])).stdout, `${version}\n`);
});

test("every command has help, and a row in the manual", async (t) => {
  const p = project(t);
  const manual = readFileSync(join(checkout, "docs/cli.md"), "utf8");
  const names = [...(await p.run(["--help"])).stdout.matchAll(/^ {2}([a-z-]+) {2}/gm)].map(
    (match) => match[1],
  );
  assert.ok(names.includes("ui"));
  for (const name of names) {
    const { code, stdout } = await p.run([name, "--help"]);
    assert.equal(code, 0, name);
    assert.ok(stdout.includes(`Usage: loadbearing ${name}`), stdout);
    assert.match(manual, new RegExp(`^\\|.*\`${name}[ \`]`, "m"));
  }
  assert.deepEqual(p.list("."), []);
});

for (const [args, message] of [
  [["chek"], /"chek" is not a command.*Did you mean check\?/],
  [["constructor"], /"constructor" is not a command/],
  [["ui", "--prot", "1"], /no option --prot\. Did you mean --port\?/],
  [["ui", "--port"], /--port needs a value/],
  [["ui", "--port", "-1"], /--port takes a whole number, not "-1"/],
  [["ui", "extra"], /did not expect the argument "extra"/],
  [["distill"], /distill needs FILE/],
  [["distill", "a.md", "--model", "--fresh"], /--model needs a value/],
  [["distill", "a.md", "--fresh=no"], /--fresh takes no value/],
  [["distill", "a.md", "--api", "other"], /--api takes one of openai, anthropic/],
  [["distill", "a.md", "--spend-calls", "99999999999"], /takes at most/],
  [["distill", "a.md", "--role-model", "judge"], /takes ROLE=NAME/],
  [["distill", "a.md", "--role-model", "jury=big"], /"jury" is not a role/],
]) {
  test(`${args.join(" ")} is a usage error`, async (t) => {
    const { code, stdout, stderr } = await project(t).run(args);
    assert.deepEqual([code, stdout], [2, ""]);
    assert.match(stderr, message);
  });
}

test("with --json, an error is JSON on stdout too", async (t) => {
  const p = project(t);
  const usage = await p.run(["--json", "nothing"]);
  assert.deepEqual([usage.code, usage.json.error.kind], [2, "usage"]);
  const missing = await p.run(["confirm", "nothing.md", "--yes", "--json"]);
  assert.deepEqual([missing.code, Object.keys(missing.json.error)], [1, ["kind", "code", "message"]]);
  assert.ok(missing.stderr.includes(missing.json.error.message));
});

test("control characters never reach the terminal, and JSON keeps its meaning", async (t) => {
  const hostile = "a\u001b[2Jb\u009b1m\u0007\rc\u202ed\u007f";
  assert.equal(printable(`${hostile}\tx\r\n`), "a\\u001b[2Jb\\u009b1m\\u0007\\u000dc\\u202ed\\u007f\tx\n");
  const { json, stdout, stderr } = await project(t).run([hostile, "--json"]);
  assert.ok(json.error.message.includes(hostile));
  assert.match(stdout + stderr, /^[ -~\n]+$/);
});

test("a reader that leaves early changes neither stderr nor the exit code", async (t) => {
  const p = project(t, { "AGENTS.md": "Do not guess.\n\n".repeat(3000) });
  const args = [cliPath, "check", "AGENTS.md", "--json", "--max-tokens", "1"];
  const child = spawn(process.execPath, args, { cwd: p.root, env: p.env });
  child.stdout.destroy();
  const [stderr, [code]] = await Promise.all([child.stderr.toArray(), once(child, "close")]);
  assert.deepEqual([code, stderr.join("")], [3, ""]);
});
