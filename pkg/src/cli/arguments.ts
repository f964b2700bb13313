import { parseArgs } from "node:util";
import { usageError } from "../engine/error.ts";
import type { AnyCommand, Option, Options } from "./command.ts";
import { suggestion } from "./suggest.ts";

export const COMMON_OPTIONS = {
  json: { type: "boolean", help: "Print the result, or the error, as JSON" },
  help: { type: "boolean", short: "h", help: "Show this help" },
} as const satisfies Options;

/** The engine's counts are 32 bits wide. */
const LARGEST_INTEGER = 2 ** 32 - 1;

export function parse(name: string, command: AnyCommand, argv: string[], toPath: (path: string) => string) {
  const options = new Map<string, Option>(Object.entries({ ...command.options, ...COMMON_OPTIONS }));
  const refuse = (fault: string) => usageError(`${fault} See \`loadbearing ${name} --help\`.`);
  const syntax = [...options].map(([flag, { type, short }]) => [
    flag,
    { type: type === "boolean" ? type : "string", ...(short && { short }) },
  ]);
  const { tokens } = parseArgs({
    args: argv,
    options: Object.fromEntries(syntax),
    strict: false,
    tokens: true,
  });
  const args: string[] = [];
  const flags: Record<string, unknown> = {};
  for (const token of tokens) {
    if (token.kind === "positional") args.push(token.value);
    if (token.kind !== "option") continue;
    const option = options.get(token.name);
    if (!option)
      throw refuse(`There is no option ${token.rawName}.${suggestion(token.name, options.keys(), "--")}`);
    const text = !token.inlineValue && token.value?.startsWith("--") ? undefined : token.value;
    const fault = findFault(option, text);
    if (fault) throw refuse(`${token.rawName} ${fault}.`);
    const value = text === undefined ? true : convert(option, text, toPath);
    flags[token.name] = option.multiple ? [...((flags[token.name] ?? []) as unknown[]), value] : value;
  }

  const names = command.args ?? [];
  const missing = names.filter((arg) => !arg.startsWith("[")).slice(args.length);
  if (missing.length > 0) throw refuse(`${name} needs ${missing.join(" and ")}.`);
  if (args.length > names.length && !names.at(-1)?.includes("...")) {
    throw refuse(`${name} did not expect the argument "${args[names.length]}".`);
  }
  return { args, flags };
}

function findFault({ type, choices }: Option, text: string | undefined): string | undefined {
  if (type === "boolean") return text === undefined ? undefined : "takes no value";
  if (text === undefined) return "needs a value";
  if (choices && !choices.includes(text)) return `takes one of ${choices.join(", ")}, not "${text}"`;
  if (type === "integer" && !/^\d+$/.test(text)) return `takes a whole number, not "${text}"`;
  if (type === "number" && !/^\d*\.?\d+$/.test(text)) return `takes a number of 0 or more, not "${text}"`;
  const numeric = type === "integer" || type === "number";
  return numeric && Number(text) > LARGEST_INTEGER ? `takes at most ${LARGEST_INTEGER}` : undefined;
}

function convert({ type }: Option, text: string, toPath: (path: string) => string): string | number {
  if (type === "path") return toPath(text);
  return type === "string" ? text : Number(text);
}
