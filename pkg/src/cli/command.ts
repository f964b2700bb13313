// What a file in `commands/` declares.
import type { Cli } from "./cli.ts";

export interface Option {
  /** `integer` and `number` are never negative. `path` arrives as a project path. */
  type: "boolean" | "string" | "path" | "integer" | "number";
  help: string;
  /** The value's name in the help, as in `--rounds N`. */
  value?: string;
  short?: string;
  multiple?: boolean;
  choices?: readonly string[];
}

export type Options = Record<string, Option>;

type Single<O extends Option> = O extends { choices: readonly (infer Choice)[] }
  ? Choice
  : { boolean: boolean; string: string; path: string; integer: number; number: number }[O["type"]];

export type Flags<O extends Options> = {
  [Name in keyof O]?: O[Name] extends { multiple: true } ? Single<O[Name]>[] : Single<O[Name]>;
};

type Args<Names extends readonly string[]> = Names extends readonly [
  infer Name,
  ...infer Rest extends string[],
]
  ? Name extends `${string}...${string}`
    ? string[]
    : [Name extends `[${string}]` ? string | undefined : string, ...Args<Rest>]
  : [];

export interface Command<O extends Options = Options, Names extends readonly string[] = readonly string[]> {
  /** As in the usage line: `FILE` is required, `[FILE]` optional, `FILE...` and `[FILE...]` repeat. */
  args?: Names;
  /** A paragraph or two for `--help`, after the registry's summary. */
  description?: string;
  options?: O;
  examples?: string[];
  run(cli: Cli, args: Args<Names>, flags: Flags<O>): Promise<void>;
}

/** A command with subcommands, as in `loadbearing corpus add`. */
export interface Group {
  subcommands: Record<string, AnyCommand>;
  /** The one that runs when none is named. */
  default?: string;
}

export interface AnyCommand extends Omit<Command, "run"> {
  run(cli: Cli, args: never, flags: never): Promise<void>;
}

/** Infers the types of `args` and `flags` from the declaration. */
export function command<
  const O extends Options = Record<never, Option>,
  const Names extends readonly string[] = [],
>(declaration: Command<O, Names>): AnyCommand {
  return declaration;
}
