// Each public function puts its texts in a project in memory, and runs the CLI's own commands on it.
import type { ModelSettings } from "#types";
import { usageError } from "../engine/error.ts";
import type { Host } from "../engine/host.ts";
import { Session, type Sparse } from "../engine/session.ts";
import { hostFor, modelSettings, type RunOptions, requireRunOptions } from "./options.ts";

const JOURNAL = ".loadbearing/journal/";

/** The name of a text that was given none. */
export const DEFAULT_PATH = "AGENTS.md";

/** Texts by path. */
export type Texts = Record<string, string>;

export async function inProject<T>(texts: Texts, work: (session: Session) => Promise<T>, host: Host = {}) {
  for (const [path, text] of Object.entries(texts)) {
    if (typeof text !== "string") throw usageError(`Pass the text of ${path} as a string.`);
  }
  const session = await Session.open(host);
  try {
    for (const [path, text] of Object.entries(texts)) session.write(path, text);
    return await work(session);
  } finally {
    session.close();
  }
}

/** For functions that call a model. `own` names the options that the function adds to `RunOptions`. */
export function withModel<Options extends RunOptions, T>(
  options: Options,
  own: readonly (keyof Options & string)[],
  texts: () => Texts,
  work: (session: Session, model: Sparse<ModelSettings>) => Promise<T>,
): Promise<T> {
  requireRunOptions(options, own);
  const { journal } = options;
  const withJournal = async (session: Session) => {
    for (const [name, entry] of journal ?? []) session.write(JOURNAL + name, entry);
    try {
      return await work(session, modelSettings(options));
    } finally {
      if (journal && !session.trapped) saveJournal(session, journal);
    }
  };
  return inProject(texts(), withJournal, hostFor(options));
}

function saveJournal(session: Session, journal: Map<string, string>): void {
  for (const path of session.paths()) {
    if (path.startsWith(JOURNAL) && path.endsWith(".json")) {
      journal.set(path.slice(JOURNAL.length), session.readText(path) ?? "");
    }
  }
}

/** Runs `work` with the files of `state` whose paths start with one of `kept`, and puts them back after it. */
export async function withState<T>(
  session: Session,
  state: Map<string, string> | undefined,
  kept: string[],
  work: () => Promise<T>,
): Promise<T> {
  if (state === undefined) return work();
  if (typeof state?.set !== "function") throw usageError("`state` must be a Map.");
  const isKept = (path: string) => kept.some((start) => path.startsWith(start));
  for (const [path, text] of state) if (isKept(path)) session.write(path, text);
  try {
    return await work();
  } finally {
    const paths = session.trapped ? [] : session.paths();
    for (const path of paths.filter(isKept)) state.set(path, session.readText(path) ?? "");
  }
}
