import type { Client, Report, Rigor, SavedReport, TransferSet } from "#types";
import type { Session } from "../engine/session.ts";
import { CASES_PATH, casesFile } from "./cases.ts";
import type { RunOptions } from "./options.ts";
import { DEFAULT_PATH, withModel } from "./project.ts";

export interface DistillOptions extends RunOptions {
  /** A set that `confirmCases` returned, or that `loadbearing confirm` wrote. */
  cases: TransferSet;
  /** The file's name, which tells how a client would load it. The default is `AGENTS.md`. */
  path?: string;
  /** The texts that the file imports, by path. */
  files?: Record<string, string>;
  /** Candidates to try. The default is 5. */
  rounds?: number;
  /** Stop once this percentage is cut. */
  target?: number;
  /** Also move situational sections to files that are loaded on demand. */
  extract?: boolean;
  rigor?: Rigor;
  /** Test the text as this client would load it. */
  client?: Client;
}

/** The outcome of an A/B run. `report.verdict` and `report.conclusion` say how it ended. */
export interface TestedText {
  /** The text that passed, or null if none did. */
  text: string | null;
  /** The files that `text` points to, by path. Save them with it. */
  files: Record<string, string>;
  report: Report;
  /** The report, rendered. */
  markdown: string;
  html: string;
}

export function testedText(session: Session, { report, markdown_path, html_path }: SavedReport): TestedText {
  const passed = report.verdict === "PASS" ? report.candidate : null;
  // The delivered file, unlike the report's copy, has the original's BOM.
  const delivered = passed && session.readText(markdown_path.replace(/[^/]+$/, "candidate.md"));
  return {
    text: delivered ?? null,
    files: Object.fromEntries(passed?.on_demand.map(({ path, text }) => [path, text]) ?? []),
    report,
    markdown: session.readText(markdown_path) ?? "",
    html: session.readText(html_path) ?? "",
  };
}

/** Looks for a smaller text on which the model behaves the same, over cases that a person has confirmed. */
export async function distill(text: string, options: DistillOptions): Promise<TestedText> {
  const file = options?.path ?? DEFAULT_PATH;
  return withModel(
    options,
    ["cases", "path", "files", "rounds", "target", "extract", "rigor", "client"],
    () => ({ ...options.files, [file]: text, ...casesFile(options.cases) }),
    async (session, model) => {
      const { rounds, target, extract, rigor, client } = options;
      const request = { file, cases: CASES_PATH, model, rounds, target, extract, rigor, client };
      return testedText(session, (await session.call("distill", request)).value);
    },
  );
}
