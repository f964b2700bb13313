import type { AnyCommand, Group } from "./command.ts";

export const TOPICS = {
  inspect: "Inspect, offline",
  test: "Test with a model",
  propose: "Propose a change",
  decide: "Decide on proposals",
  other: "Other",
};

interface Entry {
  topic: keyof typeof TOPICS;
  summary: string;
  load(): Promise<AnyCommand | Group>;
}

/** A command's file is loaded only when it runs, which keeps start-up short. */
// biome-ignore format: one line for each command
export const registry: Record<string, Entry> = {
  check: { topic: "inspect", summary: "Find unclear rules, and what a file costs to load", load: async () => (await import("./commands/check.ts")).check },
  explain: { topic: "inspect", summary: "Explain a code that check reports", load: async () => (await import("./commands/check.ts")).explain },
  clarify: { topic: "propose", summary: "Make a file more direct, with A/B evidence", load: async () => (await import("./commands/clarify.ts")).clarify },
  cases: { topic: "test", summary: "Draft test cases for a file", load: async () => (await import("./commands/cases.ts")).cases },
  confirm: { topic: "test", summary: "Read the cases and sign off on them", load: async () => (await import("./commands/cases.ts")).confirm },
  calibrate: { topic: "test", summary: "Measure the gate on your own model and cases", load: async () => (await import("./commands/calibrate.ts")).calibrate },
  distill: { topic: "propose", summary: "Make a file smaller, with A/B evidence", load: async () => (await import("./commands/distill.ts")).distill },
  evolve: { topic: "propose", summary: "Rewrite, retire or reinforce rules by their outcomes", load: async () => (await import("./commands/evolve.ts")).evolve },
  learn: { topic: "propose", summary: "Propose edits from what went wrong in past agent runs", load: async () => (await import("./commands/learn.ts")).learn },
  verify: { topic: "inspect", summary: "Recheck a report offline", load: async () => (await import("./commands/verify.ts")).verify },
  compare: { topic: "test", summary: "Test any two versions of a file against each other", load: async () => (await import("./commands/compare.ts")).compare },
  map: { topic: "test", summary: "Find which blocks of a file matter", load: async () => (await import("./commands/map.ts")).map },
  review: { topic: "decide", summary: "List proposals, or accept and reject the edits of one", load: async () => (await import("./commands/proposal.ts")).review },
  apply: { topic: "decide", summary: "Write a proposal into your files", load: async () => (await import("./commands/proposal.ts")).apply },
  undo: { topic: "decide", summary: "Take an applied proposal back", load: async () => (await import("./commands/proposal.ts")).undo },
  demo: { topic: "other", summary: "Replay a recorded run, with no model or key", load: async () => (await import("./commands/demo.ts")).demo },
  ui: { topic: "other", summary: "Serve the web app on this machine", load: async () => (await import("./commands/ui.ts")).ui },
  export: { topic: "other", summary: "Save the project as one file, for the web app or another machine", load: async () => (await import("./commands/project.ts")).exportProject },
  import: { topic: "other", summary: "Carry on from an exported project", load: async () => (await import("./commands/project.ts")).importProject },
  retain: { topic: "inspect", summary: "Account for every block that a rewrite removes", load: async () => (await import("./commands/compose.ts")).retain },
  corpus: { topic: "propose", summary: "Keep a file's rules as entries, some of them invariant", load: async () => (await import("./commands/corpus.ts")).corpus },
  compose: { topic: "propose", summary: "Stage a smaller rendition of a corpus for one consumer", load: async () => (await import("./commands/compose.ts")).compose },
  commit: { topic: "propose", summary: "Rule on what a rendition gives up, and propose it", load: async () => (await import("./commands/compose.ts")).commit },
};
