import type { ComposeOutcome, RetainOutcome, RetentionMap, RetentionMark, Setpoint, Worksheet } from "#types";
import type { Request, Session, Sparse } from "../engine/session.ts";
import { type RunOptions, requireKnown } from "./options.ts";
import { DEFAULT_PATH, inProject, type Texts, withModel } from "./project.ts";

export interface ComposeOptions extends Partial<RunOptions> {
  setpoint: Setpoint;
  /** Every block that holds one of these texts stays verbatim. */
  invariants?: string[];
  /** A budget in place of the setpoint's. */
  maxBytes?: number;
  /** Your own text. Without it `model` drafts one, and without that whole passages are left out. */
  candidate?: string;
}

export type Composition = Omit<ComposeOutcome, "surface" | "consumer" | "candidate"> & { text: string };

export interface RetainOptions {
  map?: Sparse<RetentionMap>;
  /** The operator's own words, naming each accepted id. */
  attestationText?: string;
  /** The changed and dropped ids that the operator gives up. */
  accept?: string[];
}

export interface MarkRetentionOptions extends Partial<RunOptions> {
  /** Every mark so far. Left out, they are those of `map`, or those that `model` makes. */
  marks?: Sparse<RetentionMark>[];
  map?: Sparse<RetentionMap>;
  mappedBy?: string;
  /** The second person, who has verified the marks that say so. */
  reviewer?: string;
  /** Marks all that is unmarked as dropped, for this reason. */
  dropRest?: string;
  /** Turns what no reviewer has verified into changes and drops, for the operator to rule on. */
  ruleOnUnverified?: boolean;
}

const PAIR = { old: "old.md", new: "new.md" };
const MAP = "map.json";

/**
 * A rendition of `text` that holds its invariants and fits a budget, or an error that says why the
 * candidate does not. Pass the result to `markRetention` and `retain` to account for what it leaves out.
 */
export async function compose(text: string, options: ComposeOptions): Promise<Composition> {
  const own = ["setpoint", "invariants", "maxBytes", "candidate"];
  return withOptionalModel(
    options,
    own,
    () => ({ [DEFAULT_PATH]: text }),
    async (session, model) => {
      const { setpoint, invariants: matching = [], maxBytes: max_bytes, candidate: own } = options;
      const surface = DEFAULT_PATH;
      await session.call("corpus-import", { surface });
      if (matching.length > 0) await session.call("corpus-tier", { surface, matching, tier: "invariant" });
      const source = own !== undefined ? { text: own } : { draft: Boolean(model), trim: !model, model };
      const request = { surface, consumer: "caller", setpoint, max_bytes, ...source };
      const {
        surface: _,
        consumer: __,
        candidate,
        ...bytes
      } = (await session.call("compose", request)).value;
      return { ...bytes, text: session.readText(candidate) ?? "" };
    },
  );
}

/** The retention gate: whether every block that `after` removes or changes is accounted for. Offline. */
export async function retain(
  before: string,
  after: string,
  options: RetainOptions = {},
): Promise<RetainOutcome> {
  requireKnown(options, ["map", "attestationText", "accept"]);
  const { map, attestationText: attestation_text, accept } = options;
  return inProject(texts(before, after, map), async (session) => {
    const retention_map = map ? MAP : undefined;
    return (await session.call("retain", { ...PAIR, retention_map, attestation_text, accept })).value;
  });
}

/**
 * Each removed block with the new blocks that it may have become, the passages still to mark, and the
 * `map` that the marks add up to. Call it again with more marks until `unmarked` is 0.
 */
export async function markRetention(
  before: string,
  after: string,
  options: MarkRetentionOptions = {},
): Promise<Worksheet> {
  const own = ["marks", "map", "mappedBy", "reviewer", "dropRest", "ruleOnUnverified"];
  return withOptionalModel(
    options,
    own,
    () => texts(before, after, options.map),
    async (session, model) => {
      const { marks, map, mappedBy: mapped_by, reviewer, dropRest: drop_rest } = options;
      if (model && !marks && !map) {
        session.write(MAP, (await session.call("retain-map", { ...PAIR, extract: true, model })).json);
      }
      const marking = { marks, mapped_by, reviewer, drop_rest, rule_on_unverified: options.ruleOnUnverified };
      return (await session.call("retain-mark", { ...PAIR, retention_map: MAP, marking })).value;
    },
  );
}

function texts(before: string, after: string, map: unknown): Texts {
  return { [PAIR.old]: before, [PAIR.new]: after, ...(map ? { [MAP]: JSON.stringify(map) } : {}) };
}

function withOptionalModel<T>(
  options: Partial<RunOptions>,
  own: string[],
  files: () => Texts,
  work: (session: Session, model?: Request<"compose">["model"]) => Promise<T>,
): Promise<T> {
  if (options?.model) return withModel(options as RunOptions & Record<string, unknown>, own, files, work);
  requireKnown(options, [...own, "model"]);
  return inProject(files(), work);
}
