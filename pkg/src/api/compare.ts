import type { Client, Report, Rigor, TransferSet, VerifyOutcome } from "#types";
import { usageError } from "../engine/error.ts";
import { CASES_PATH, casesFile } from "./cases.ts";
import { testedText } from "./distill.ts";
import type { RunOptions } from "./options.ts";
import { DEFAULT_PATH, inProject, withModel } from "./project.ts";

export interface MapOptions extends RunOptions {
  /** A set that `confirmCases` returned, or that `loadbearing confirm` wrote. */
  cases: TransferSet;
  /** The file's name, which tells how a client would load it. The default is `AGENTS.md`. */
  path?: string;
  /** The texts that the file imports, by path. */
  files?: Record<string, string>;
  rigor?: Rigor;
  /** Test the text as this client would load it. */
  client?: Client;
}

export interface CompareOptions extends MapOptions {
  /** Ids of changes or cases whose effect is intended. */
  accept?: string[];
}

/** `report.verdict` and `report.conclusion` say how the run ended. */
export interface RenderedReport {
  report: Report;
  markdown: string;
  html: string;
}

const OPTIONS = ["cases", "path", "files", "rigor", "client"] as const;

/** Holds `newer` to the behaviour of `older`. `report.comparison.changes` lists the instructions that differ. */
export async function compare(
  older: string,
  newer: string,
  options: CompareOptions,
): Promise<RenderedReport> {
  const path = options?.path ?? DEFAULT_PATH;
  const copy = `${path}.new`;
  return withModel(
    options,
    [...OPTIONS, "accept"],
    () => ({ ...options.files, [path]: older, [copy]: newer, ...casesFile(options.cases) }),
    async (session, model) => {
      const { rigor, client, accept } = options;
      const request = { old: path, new: copy, cases: CASES_PATH, model, rigor, client, accept };
      const [saved] = (await session.call("compare", request)).value.reports;
      if (!saved) throw new Error("compare gave no report");
      const { report, markdown, html } = testedText(session, saved);
      return { report, markdown, html };
    },
  );
}

/** Finds which blocks of a text matter. `report.map.blocks` has each one's label and evidence. */
export async function map(text: string, options: MapOptions): Promise<RenderedReport> {
  const file = options?.path ?? DEFAULT_PATH;
  return withModel(
    options,
    OPTIONS,
    () => ({ ...options.files, [file]: text, ...casesFile(options.cases) }),
    async (session, model) => {
      const request = { file, cases: CASES_PATH, model, rigor: options.rigor, client: options.client };
      const { report, markdown, html } = testedText(session, (await session.call("map", request)).value);
      return { report, markdown, html };
    },
  );
}

/** Rechecks a report, or the text of its JSON or HTML file, offline. A mismatch is a result, not an error. */
export async function verify(report: Report | string): Promise<VerifyOutcome> {
  if (!report) throw usageError("Pass a report, or the text of its JSON or HTML file.");
  const text = typeof report === "string" ? report : JSON.stringify(report);
  return inProject(
    { report: text },
    async (session) => (await session.call("verify", { path: "report" })).value,
  );
}
