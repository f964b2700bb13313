import type {
  AppliedRecord,
  EvolutionPass,
  EvolutionTracking,
  EvolveOutcome,
  HoldoutResult,
  OutcomeLine,
  ProposalFileView,
  RecordOutcomeRequest,
  ScoresOutcome,
  Split,
  TargetsOutcome,
  TransferSet,
} from "#types";
import { usageError } from "../engine/error.ts";
import type { Session, Sparse } from "../engine/session.ts";
import { type RunOptions, requireKnown } from "./options.ts";
import { DEFAULT_PATH, inProject, type Texts, withModel, withState } from "./project.ts";

const CASES = ".loadbearing/cases.json";
const CANDIDATE = ".loadbearing/candidate.md";
const STATE = [".loadbearing/evolve/"];

export interface EvolveProject {
  /** The text's name, as the outcomes spell it. The default is `AGENTS.md`. */
  path?: string;
  /** The text of `.loadbearing/config.toml`, for its `[evolve]` table. */
  config?: string;
}

export interface EvolveEvidence extends EvolveProject {
  /** The text of an outcomes file, or its lines as objects. */
  outcomes: string | OutcomeLine[];
  /** Use only these builds. */
  builds?: string[];
  /** The time that ages are taken from. The default is the newest outcome's. */
  now?: string;
}

export interface EvolveSelection extends EvolveEvidence {
  /** Both if left out. */
  pass?: EvolutionPass;
  maxTargets?: number;
  /** Any value but 3 needs a `reason`. */
  threshold?: number;
  reason?: string;
}

export interface EvolveRunOptions extends RunOptions {
  /** Receives the rejected candidates. Pass the same map again and they get no second try. */
  state?: Map<string, string>;
}

export interface EvolveOptions extends EvolveSelection, EvolveRunOptions {
  /** Confirmed cases, at least five of them holdout. Without them only reinforcements are proposed. */
  cases?: Sparse<TransferSet>;
}

export interface EvaluateOptions extends EvolveProject, EvolveRunOptions {
  cases: Sparse<TransferSet>;
  kind?: "rewrite" | "retire";
  splits?: Split[];
}

export interface TrackOptions extends Pick<EvolveEvidence, "path" | "outcomes"> {
  id: string;
  /**
   * The `record` that `loadbearing apply ID --json` prints, which is also kept in `.loadbearing/applied/`:
   * this proposal's, and any later ones. The library's `evolve` applies nothing, so it makes none.
   */
  applied: AppliedRecord[];
}

export type RecordOptions = Sparse<RecordOutcomeRequest>;

export interface EvolveResult extends EvolveOutcome {
  /** Each is made from the text as you gave it, so take one and run again. */
  proposals: { id: string; markdown: string; files: ProposalFileView[] }[];
}

const EVIDENCE = ["path", "config", "outcomes", "builds", "now"] as const;
const SELECTION = [...EVIDENCE, "pass", "maxTargets", "threshold", "reason"] as const;

function texts(text: string, { path, config, cases }: EvolveProject & { cases?: unknown }): Texts {
  return {
    [path ?? DEFAULT_PATH]: text,
    ".loadbearing/config.toml": config ?? "",
    ...(cases !== undefined && { [CASES]: JSON.stringify(cases) }),
  };
}

function withOutcomes(text: string, options: EvolveEvidence): Texts {
  const { outcomes } = options;
  const lines = Array.isArray(outcomes) ? outcomes.map((line) => JSON.stringify(line)).join("\n") : outcomes;
  if (typeof lines !== "string") throw usageError("Pass `outcomes` as JSON Lines text, or as an array.");
  return { ...texts(text, options), ".loadbearing/outcomes.jsonl": lines };
}

function selection({ pass, builds, now, maxTargets, threshold, reason }: EvolveSelection) {
  return { pass, builds, now, max_targets: maxTargets, threshold, reason };
}

async function withTexts(session: Session, outcome: EvolveOutcome): Promise<EvolveResult> {
  const proposals = [];
  for (const { id, file } of [outcome.rewrite, outcome.score].flatMap((pass) => pass?.accepted ?? [])) {
    const { proposal } = (await session.call("review", { id, accept: ["all"] })).value;
    proposals.push({ id, markdown: session.readText(file) ?? "", files: proposal?.files ?? [] });
  }
  return { ...outcome, proposals };
}

/** Scores the text's instructions by their outcomes, and proposes to rewrite, retire or reinforce them. */
export async function evolve(text: string, options: EvolveOptions): Promise<EvolveResult> {
  const project = () => withOutcomes(text, options);
  return withModel(options, [...SELECTION, "cases", "state"], project, async (session, model) => {
    const request = { ...selection(options), cases: options.cases && CASES, model };
    const { value } = await withState(session, options.state, STATE, () => session.call("evolve", request));
    return withTexts(session, value);
  });
}

/** Each instruction's score, and the outcomes that could not be scored. Calls no model. */
evolve.scores = async (text: string, options: EvolveEvidence): Promise<ScoresOutcome> => {
  requireKnown(options, EVIDENCE);
  const request = { builds: options.builds, now: options.now };
  return inProject(
    withOutcomes(text, options),
    async (session) => (await session.call("evolve-scores", request)).value,
  );
};

/** What `evolve` would work on, and why it would leave the rest. Calls no model. */
evolve.targets = async (text: string, options: EvolveSelection): Promise<TargetsOutcome> => {
  requireKnown(options, SELECTION);
  const request = selection(options);
  return inProject(
    withOutcomes(text, options),
    async (session) => (await session.call("evolve-targets", request)).value,
  );
};

/** Completes an outcome with its time, block id and hash, for you to store. */
evolve.record = async (text: string, outcome: RecordOptions): Promise<OutcomeLine> => {
  const request = { ...outcome, path: outcome?.path ?? DEFAULT_PATH };
  return inProject(
    texts(text, request),
    async (session) => (await session.call("evolve-record", request)).value,
  );
};

/** Puts your own candidate through the guards and the holdout gate. */
evolve.evaluate = async (
  text: string,
  candidate: string,
  options: EvaluateOptions,
): Promise<HoldoutResult> => {
  const project = () => ({ ...texts(text, options), [CANDIDATE]: candidate });
  return withModel(
    options,
    ["path", "config", "cases", "kind", "splits", "state"],
    project,
    async (session, model) => {
      const { path = DEFAULT_PATH, kind, splits, cases } = options;
      const request = { path, candidate: CANDIDATE, kind, splits, cases: cases && CASES, model };
      return (await withState(session, options.state, STATE, () => session.call("evolve-evaluate", request)))
        .value;
    },
  );
};

/** Compares the builds before an applied proposal with those after it. `text` is the file as it is now. */
evolve.track = async (text: string, options: TrackOptions): Promise<EvolutionTracking> => {
  requireKnown(options, ["path", "outcomes", "id", "applied"]);
  if (!Array.isArray(options.applied)) throw usageError("Pass `applied` as an array of applied records.");
  const records = options.applied.map((record) => [
    `.loadbearing/applied/${record.proposal_id}.json`,
    JSON.stringify(record),
  ]);
  const project = { ...withOutcomes(text, options), ...Object.fromEntries(records) };
  return inProject(
    project,
    async (session) => (await session.call("evolve-track", { id: options.id })).value,
  );
};
