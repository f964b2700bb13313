// Questions for a person at a terminal. They go to stderr, so stdout holds results only.
import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { createInterface } from "node:readline";
import { cancelledError, LoadbearingError, usageError } from "../engine/error.ts";
import { inScratchFolder } from "../node/scratch.ts";
import { printable, printMessage, writeRaw } from "./terminal.ts";

let lines: AsyncIterator<string> | undefined;

function requireTerminal(question: string): void {
  if (process.stdin.isTTY) return;
  throw usageError(`This needs an answer ("${question}"), and the input is not a terminal. Run it in one.`);
}

/** One line, trimmed. The end of input (Ctrl-D) cancels the command. */
export async function ask(question: string): Promise<string> {
  requireTerminal(question);
  writeRaw(2, `${printable(question)} `);
  // One reader serves every question, so that answers typed ahead are kept.
  lines ??= createInterface({ input: process.stdin, terminal: false })[Symbol.asyncIterator]();
  process.stdin.ref();
  const line = await lines.next();
  if (line.done) {
    writeRaw(2, "\n");
    throw cancelledError();
  }
  process.stdin.unref();
  return line.value.trim();
}

/** `choose("Keep it?", { y: "yes", e: "edit" })` asks until a key or its word is typed, and returns the key. */
export async function choose<Key extends string>(
  question: string,
  choices: Record<Key, string>,
  fallback?: NoInfer<Key>,
): Promise<Key> {
  const keys = Object.keys(choices) as Key[];
  const menu = keys
    .map((key) => `[${key}] ${choices[key]}${key === fallback ? " (default)" : ""}`)
    .join(", ");
  for (;;) {
    const answer = (await ask(`${question} ${menu}:`)).toLowerCase() || fallback;
    const chosen = keys.find((key) => key === answer || choices[key].toLowerCase() === answer);
    if (chosen !== undefined) return chosen;
    printMessage(`Type one of ${keys.join(", ")}.`);
  }
}

/** Only an explicit yes is a yes. */
export async function confirm(question: string): Promise<boolean> {
  return (await choose(question, { y: "yes", n: "no" }, "n")) === "y";
}

/** Opens `text` in `$VISUAL` or `$EDITOR`, in a file called `name`, and returns what was saved. */
export function edit(text: string, name = "edit.md"): Promise<string> {
  requireTerminal(`Edit ${name}`);
  const windows = process.platform === "win32";
  const editor = process.env.VISUAL || process.env.EDITOR || (windows ? "notepad" : "vi");
  return inScratchFolder(async (folder) => {
    const file = join(folder, basename(name));
    writeFileSync(file, text);
    // The editor setting may hold arguments, so a shell reads it. The file's name travels as data.
    const line = `${editor} "${windows ? "%LOADBEARING_EDITED%" : "$LOADBEARING_EDITED"}"`;
    const env = { ...process.env, LOADBEARING_EDITED: file };
    if (spawnSync(line, { shell: true, env, stdio: [0, 2, 2] }).status !== 0) {
      throw new LoadbearingError(
        "input",
        "editor",
        `The editor (${editor}) failed. Set EDITOR to one that works.`,
      );
    }
    return readFileSync(file, "utf8");
  });
}
