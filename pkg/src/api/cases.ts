import type { Case, TransferSet } from "#types";
import { usageError } from "../engine/error.ts";
import type { RunOptions } from "./options.ts";
import { DEFAULT_PATH, inProject, withModel } from "./project.ts";

/** Where a caller's set goes in the project, and so what errors call it. */
export const CASES_PATH = "cases.json";

/** A set as a person writes it. */
export interface WrittenCases {
  cases: (Pick<Case, "id" | "type" | "input"> & Partial<Case>)[];
}

export interface DeriveOptions extends RunOptions {
  /** The file's name. The default is `AGENTS.md`. */
  path?: string;
}

/** The set as an entry of a project's texts. */
export function casesFile(set: WrittenCases): Record<string, string> {
  if (!Array.isArray(set?.cases))
    throw usageError("Pass the cases as a set, such as `confirmCases` returns.");
  return { [CASES_PATH]: JSON.stringify(set) };
}

/** Has the model draft test cases for a text. Nothing runs on them until they are confirmed. */
export async function deriveCases(text: string, options: DeriveOptions): Promise<TransferSet> {
  const file = options?.path ?? DEFAULT_PATH;
  return withModel(
    options,
    ["path"],
    () => ({ [file]: text }),
    async (session, model) => (await session.call("cases", { file, model })).value.set,
  );
}

/** Records that a person has read these cases and approves them. Any later edit voids that. */
export async function confirmCases(text: string, set: WrittenCases): Promise<TransferSet> {
  return inProject({ [DEFAULT_PATH]: text, ...casesFile(set) }, async (session) => {
    return (await session.call("confirm", { file: DEFAULT_PATH, cases: CASES_PATH })).value.set;
  });
}
