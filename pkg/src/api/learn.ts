import type { Case, LearnOutcome, OutcomeLine, TestEditsOutcome } from "#types";
import { usageError } from "../engine/error.ts";
import type { Session } from "../engine/session.ts";
import type { RunOptions } from "./options.ts";
import { DEFAULT_PATH, type Texts, withModel, withState } from "./project.ts";

const TRANSCRIPTS = "/transcripts";
const OUTCOMES = ".loadbearing/private/outcomes.jsonl";
const STATE = [".loadbearing/private/learn/", OUTCOMES, ".loadbearing/proposals/", ".loadbearing/applied/"];

export interface LearnOptions extends Omit<RunOptions, "model"> {
  /** Not needed for a dry run. */
  model?: RunOptions["model"];
  /** File contents by name, in any format that the command line reads but SQLite. */
  transcripts: Record<string, string | Uint8Array>;
  /** The name of the text. The default is `AGENTS.md`. */
  path?: string;
  /** The `SKILL.md` of each skill, by the skill's name. */
  skills?: Texts;
  /** Return the prompts, and send nothing. */
  dryRun?: boolean;
  budget?: number;
  minEvidence?: number;
  maxEdits?: number;
  /** Receives the analyses, the outcomes, the gap ledger and the decisions. Pass the same map again to build on them. */
  state?: Map<string, string>;
  /** Given, each edit is tested. It receives the drafted cases, and returns those that a person approves. */
  confirmCases?: (cases: Case[]) => Case[] | Promise<Case[]>;
  /** Chooses among the edits. Rejections are remembered in `state`. */
  decide?: (result: LearnResult) => LearnDecisions | Promise<LearnDecisions>;
}

export interface LearnDecisions {
  /** Ids of edits, or `all`. */
  accept?: string[];
  reject?: string[];
  reason?: string;
}

export interface LearnResult extends LearnOutcome {
  /** The label of each edit, if `confirmCases` approved any case. */
  tests: TestEditsOutcome | null;
  /** The new text of each file that the accepted edits change, by path. */
  texts: Texts;
  /** What the transcripts show about each rule, with those in `state`. `evolve` takes them as they are. */
  outcomes: OutcomeLine[];
}

const OWN = [
  ...(["transcripts", "path", "skills", "dryRun", "budget", "minEvidence", "maxEdits"] as const),
  ...(["state", "confirmCases", "decide"] as const),
];

/** Proposes edits to an instruction file from transcripts of past runs, each edit with its quotes. */
export async function learn(text: string, options: LearnOptions): Promise<LearnResult> {
  if (
    typeof options?.transcripts !== "object" ||
    options.transcripts === null ||
    Array.isArray(options.transcripts)
  ) {
    throw usageError(
      'Pass `transcripts` as an object of file contents by name, as in { "run.jsonl": text }.',
    );
  }
  const { path = DEFAULT_PATH, skills = {}, state, dryRun, confirmCases, decide } = options;
  const skillFiles = Object.entries(skills).map(([name, skill]) => [
    `.agents/skills/${name}/SKILL.md`,
    skill,
  ]);
  const texts = () => ({ ...Object.fromEntries(skillFiles), [path]: text });
  const settings = { budget: options.budget, min_evidence: options.minEvidence, max_edits: options.maxEdits };
  const unused = async () => "";
  const withAnyModel = { ...options, model: options.model ?? (dryRun ? unused : undefined) } as LearnOptions &
    RunOptions;

  return withModel(withAnyModel, OWN, texts, (session, model) =>
    withState(session, state, STATE, async () => {
      const from = addTranscripts(session, options.transcripts);
      const request = { files: [path], transcripts: { from }, settings, dry_run: dryRun, model };
      const { value } = await session.call("learn", request);
      const result: LearnResult = { ...value, tests: null, texts: {}, outcomes: outcomes(session) };
      const [learned] = result.files;
      const id = learned?.proposal?.summary.id;
      if (!learned || !id) return result;

      const cases = await confirmCases?.(
        (await session.call("learn-cases", { proposal: id, model })).value.cases,
      );
      if (cases?.length) {
        await session.call("learn-cases", { proposal: id, cases, confirm: true });
        result.tests = (await session.call("learn-test", { proposal: id, model })).value;
      }
      learned.proposal = (await session.call("review", { ...(await decide?.(result)), id })).value.proposal;
      if (learned.proposal?.items.some((item) => item.selected)) {
        // Applying checks the budget again, on the accepted edits alone.
        await session.call("apply", { id, allow: [path] });
        for (const file of learned.proposal.files)
          result.texts[file.path] = session.readText(file.path) ?? "";
      }
      return result;
    }),
  );
}

function addTranscripts(session: Session, transcripts: LearnOptions["transcripts"]): string[] {
  return Object.entries(transcripts).map(([name, content]) => {
    if (typeof content !== "string" && !(content instanceof Uint8Array)) {
      throw usageError(`Pass the transcript ${name} as a string or a Uint8Array.`);
    }
    session.write(`${TRANSCRIPTS}/${name}`, content);
    return `${TRANSCRIPTS}/${name}`;
  });
}

function outcomes(session: Session): OutcomeLine[] {
  const lines = (session.readText(OUTCOMES) ?? "").split("\n");
  return lines.filter(Boolean).map((line) => JSON.parse(line));
}
