import { usageError } from "../../engine/error.ts";
import { command, type Flags, type Group, type Options } from "../command.ts";
import { MODEL_OPTIONS, modelSettings } from "../model.ts";

const EVIDENCE = {
  build: { type: "string", value: "ID", multiple: true, help: "Use only this build's outcomes; repeatable" },
  now: { type: "string", value: "ISO", help: "The time that ages are taken from (the newest outcome's)" },
} as const satisfies Options;

const CASES = {
  cases: { type: "path", value: "FILE", help: "A cases file, in place of the stored one" },
} as const;

const SELECTION = {
  pass: { type: "string", choices: ["rewrite", "score"], help: "Only one of the two passes" },
  ...EVIDENCE,
  "max-targets": { type: "integer", help: "Rewrite at most this many instructions (3)" },
  threshold: { type: "number", help: "The net score that nominates a retire or a reinforce (3)" },
  reason: { type: "string", value: "TEXT", help: "Why the threshold is changed" },
  ...CASES,
} as const satisfies Options;

function selection(flags: Flags<typeof SELECTION>) {
  const { pass, build: builds, now, threshold, reason, cases } = flags;
  return { pass, builds, now, threshold, reason, cases, max_targets: flags["max-targets"] };
}

function split(name: string) {
  if (name === "train" || name === "holdout") return name;
  throw usageError(`--splits takes train, holdout or train,holdout, not "${name}".`);
}

const run = command({
  description:
    "Scores instructions by their outcomes, and proposes to rewrite, retire or reinforce them. A rewrite or a retire must win on holdout cases, which `loadbearing cases FILE --expect` drafts. Your files change only when you apply a proposal.",
  options: { ...SELECTION, ...MODEL_OPTIONS },
  examples: ["loadbearing evolve --base-url URL --model NAME", "loadbearing evolve --pass score"],
  run: (cli, _, flags) => cli.run("evolve", { ...selection(flags), model: modelSettings(flags) }),
});

const record = command({
  args: ["PATH"],
  description:
    "Appends one outcome to .loadbearing/outcomes.jsonl, with the time and the instruction's hash.",
  options: {
    build: { type: "string", value: "ID", help: "The run, pull request or session (required)" },
    signal: { type: "string", choices: ["honored", "violation", "stall"], help: "What happened (required)" },
    block: {
      type: "string",
      value: "TEXT",
      help: "A block's id, or words that only it holds (the whole file)",
    },
    severity: { type: "string", choices: ["blocking", "warning", "info"], help: "Of a negative (warning)" },
    verdict: { type: "string", help: "Of the build, for a positive: clean, approve, warning or blocking" },
    role: { type: "string", help: "Who reports it, such as reviewer, security or author" },
    step: { type: "string", help: "The step of the build that reports it" },
    adversarial: { type: "boolean", help: "The check set out to break the rule" },
    external: { type: "boolean", help: "It comes from outside the project" },
    ignored: { type: "boolean", help: "The agent passed over the rule: grounds to rewrite, never to retire" },
    quote: { type: "string", value: "TEXT", help: "Words that show it" },
    at: { type: "string", value: "ISO", help: "When it happened (now)" },
    hash: { type: "string", value: "SHA256", help: "Of the block or file that the build saw (today's)" },
  },
  examples: ['loadbearing evolve record AGENTS.md --build pr-412 --signal violation --block "Run the tests"'],
  run(cli, [file], flags) {
    const {
      build,
      signal,
      block,
      severity,
      verdict,
      role,
      step,
      adversarial,
      external,
      ignored,
      quote,
      at,
      hash,
    } = flags;
    const what = { build, signal, path: cli.path(file), block, at, hash };
    return cli.run("evolve-record", {
      ...what,
      severity,
      verdict,
      role,
      step,
      adversarial,
      external,
      ignored,
      quote,
    });
  },
});

const scores = command({
  description: "Shows each instruction's score, and the lines that could not be scored. Calls no model.",
  options: EVIDENCE,
  run: (cli, _, { build, now }) => cli.run("evolve-scores", { builds: build, now }),
});

const targets = command({
  description: "Shows what a run would work on, and why it would leave the rest. Calls no model.",
  options: SELECTION,
  run: (cli, _, flags) => cli.run("evolve-targets", selection(flags)),
});

const evaluate = command({
  args: ["PATH"],
  description:
    "Puts your own version of a file through the guards and the holdout gate. Exits 3 if it is rejected.",
  options: {
    candidate: { type: "path", value: "FILE", help: "The changed text (required)" },
    kind: {
      type: "string",
      choices: ["rewrite", "retire"],
      help: "Only a retire may set archived: true (rewrite)",
    },
    splits: { type: "string", value: "LIST", help: "train, holdout or train,holdout (holdout)" },
    ...CASES,
    ...MODEL_OPTIONS,
  },
  examples: ["loadbearing evolve evaluate AGENTS.md --candidate draft.md"],
  async run(cli, [path], flags) {
    const { candidate, kind, cases } = flags;
    if (candidate === undefined) throw usageError("Name the changed text with --candidate FILE.");
    const splits = flags.splits?.split(",").map((name) => split(name.trim()));
    const model = modelSettings(flags);
    await cli.run("evolve-evaluate", { path: cli.path(path), candidate, kind, splits, cases, model });
  },
});

const track = command({
  args: ["ID"],
  description: "Compares the builds before an applied proposal with those after it. Calls no model.",
  run: (cli, [id]) => cli.run("evolve-track", { id }),
});

export const evolve: Group = {
  subcommands: { run, record, scores, targets, evaluate, track },
  default: "run",
};
