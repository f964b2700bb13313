#!/usr/bin/env node
import { setFlagsFromString } from "node:v8";
import { describe, LoadbearingError, usageError } from "../engine/error.ts";
import { parse } from "./arguments.ts";
import { Cli } from "./cli.ts";
import { commandHelp, groupHelp, overview } from "./help.ts";
import { registry } from "./registry.ts";
import { suggestion } from "./suggest.ts";
import { printMessage, printResult } from "./terminal.ts";

/** Filled in from package.json by the build. */
declare const VERSION: string;

// Node waits at exit for V8's background optimiser, so only code that has run for long may start it.
// And a command uses a small part of the engine, so each function is validated when first called.
setFlagsFromString("--wasm-tiering-budget=1000000000");
setFlagsFromString("--wasm-lazy-validation");

const argv = process.argv.slice(2);
const beforeDashes = argv.includes("--") ? argv.slice(0, argv.indexOf("--")) : argv;
const json = beforeDashes.includes("--json");
const wantsHelp = argv[0] === "help" || beforeDashes.includes("--help") || beforeDashes.includes("-h");

function find<T>(table: Record<string, T>, name: string, parent: string): T {
  if (Object.hasOwn(table, name)) return table[name] as T;
  const hint = suggestion(name, Object.keys(table));
  throw usageError(`"${name}" is not a command of ${parent}.${hint} See \`${parent} --help\`.`);
}

async function main(): Promise<void> {
  const words = [...argv];
  while (["help", "--help", "-h", "--json"].includes(words[0] ?? "")) words.shift();
  let name = words.shift();
  if (name === undefined) return printResult(overview());
  if (name === "--version" || name === "-V") return printResult(VERSION);

  const { summary, load } = find(registry, name, "loadbearing");
  let command = await load();
  if ("subcommands" in command) {
    const [next = "-"] = words;
    const isArgument = next.startsWith("-") || (command.default && !Object.hasOwn(command.subcommands, next));
    const named = isArgument ? undefined : words.shift();
    const sub = named ?? (wantsHelp && next.startsWith("-") ? undefined : command.default);
    if (sub === undefined) {
      if (wantsHelp) return printResult(groupHelp(name, summary, command));
      throw usageError(`${name} needs one of: ${Object.keys(command.subcommands).join(", ")}.`);
    }
    command = find(command.subcommands, sub, `loadbearing ${name}`);
    name = `${name} ${sub}`;
  }
  if (wantsHelp) return printResult(commandHelp(name, summary, command));

  const cli = new Cli(json);
  const { args, flags } = parse(name, command, words, (path) => cli.path(path));
  await command.run(cli, args as never, flags as never);
}

function report(fault: unknown): void {
  const { kind, code, message } =
    fault instanceof LoadbearingError
      ? fault
      : new LoadbearingError("internal", "unexpected", describe(fault));
  process.exitCode = kind === "usage" ? 2 : kind === "refused" ? 3 : 1;
  printMessage(`error: ${message}`);
  if (json) printResult(JSON.stringify({ error: { kind, code, message } }));
}

// Idle connections and an open stdin would hold a finished command. On Windows, output may still be queued.
main()
  .catch(report)
  .finally(() => process.platform === "win32" || process.exit());
