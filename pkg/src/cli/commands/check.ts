import { statSync } from "node:fs";
import { resolve } from "node:path";
import { usageError } from "../../engine/error.ts";
import { errorCode, projectPath } from "../../node/paths.ts";
import type { Cli } from "../cli.ts";
import { command } from "../command.ts";

export const check = command({
  args: ["[PATH...]"],
  description:
    "Shows what instruction files cost, and which sentences leave the action for the reader to work out. " +
    "With no path, or with a folder, it finds the files that clients load, honouring .gitignore. It needs " +
    "no model and changes nothing. Findings alone exit with 0.",
  options: {
    client: {
      type: "string",
      choices: ["claude", "codex", "cursor", "copilot", "gemini"],
      help: "Check only what this client loads, against its limits",
    },
    format: { type: "string", choices: ["text", "json", "sarif", "github"], help: "The form of the output" },
    "max-tokens": { type: "integer", help: "Exit with 3 if a file is larger" },
    deny: { type: "string", value: "CODE", multiple: true, help: "Exit with 3 on this finding or notice" },
    "show-preserved": { type: "boolean", help: "Also list the rules that should stay as they are" },
  },
  examples: [
    "loadbearing check",
    "loadbearing check AGENTS.md --client codex",
    "loadbearing check --format github --max-tokens 4000 --deny size-limit",
  ],
  async run(cli, args, flags) {
    const format = flags.format ?? (cli.json ? "json" : "text");
    if (cli.json && format !== "json") throw usageError(`Choose one of --json and --format ${format}.`);
    const named = (args.length > 0 ? args : ["."]).map((argument) => cli.path(argument));
    const folders = named.filter((path) => isFolder(resolve(cli.root, path)));
    const { found, complete } = await candidates(cli, folders);
    const reply = await cli.call("check", {
      paths: named.filter((path) => !folders.includes(path)),
      found,
      client: flags.client,
      max_tokens: flags["max-tokens"],
      deny: flags.deny?.flatMap((codes) => codes.split(",")),
      format,
      show_preserved: flags["show-preserved"],
      working_folder: cli.path("."),
    });
    const text = format === "json" ? reply.json : reply.text;
    cli.show({ json: reply.json, text, exitCode: complete ? reply.exitCode : 1 });
  },
});

export const explain = command({
  args: ["[CODE]"],
  description: "Says what a finding or notice of `check` means and what to do. With no code, lists them all.",
  examples: ["loadbearing explain bare-negation"],
  run: (cli, [code]) => cli.run("explain", { code }),
});

/** A path that cannot be examined goes to the engine as a file, which then says what is wrong. */
function isFolder(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    return false;
  }
}

/** Every file that could be an instruction file. The engine picks those that are. */
async function candidates(cli: Cli, folders: string[]) {
  const result = { found: [] as string[], complete: true };
  for (const folder of folders) {
    const { walk } = await import("../../node/walk.ts");
    const files = await walk(cli.root, resolve(cli.root, folder), {
      wanted: (name) => /\.(md|mdc|cursorrules)$/.test(name),
      unreadable(path, fault) {
        cli.note(`The folder ${path} cannot be read (${errorCode(fault)}). Check its permissions.`);
        result.complete = false;
      },
    });
    result.found = result.found.concat(files.map((file) => projectPath(cli.root, file)));
  }
  return result;
}
