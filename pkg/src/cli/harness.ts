// The flags of every command that runs the A/B harness.
import type { Agent, Prices } from "#types";
import { usageError } from "../engine/error.ts";
import type { Flags, Options } from "./command.ts";

export const CASES_OPTION = {
  cases: { type: "path", value: "FILE", help: "Cases to use in place of those in .loadbearing/cases/" },
} as const satisfies Options;

export const HARNESS_OPTIONS = {
  ...CASES_OPTION,
  rigor: {
    type: "string",
    choices: ["basic", "standard", "strict"],
    help: "basic: no rechecks; standard (default): rechecks; strict: adds controls",
  },
} as const satisfies Options;

/** For commands that can test what a real client and agent do. */
export const AGENT_OPTIONS = {
  client: {
    type: "string",
    choices: ["claude", "codex", "cursor", "copilot", "gemini"],
    help: "Test the text that this client really loads",
  },
  agent: {
    type: "string",
    value: "COMMAND",
    help: "Run each case with your own agent, in a copy of the repository. A copy is not a sandbox",
  },
  "agent-timeout": { type: "integer", value: "SECONDS", help: "The time limit of one agent run (900)" },
} as const satisfies Options;

export const PRICE_OPTIONS = {
  "price-in": { type: "number", value: "PRICE", help: "Per million input tokens, to state cost in money" },
  "price-out": { type: "number", value: "PRICE", help: "Per million output tokens" },
} as const satisfies Options;

export function agent(flags: Flags<typeof AGENT_OPTIONS>): Agent | undefined {
  if (flags.agent !== undefined)
    return { command: flags.agent, timeout_seconds: flags["agent-timeout"] ?? null };
  if (flags["agent-timeout"] !== undefined) throw usageError("--agent-timeout needs --agent. Add it.");
  return undefined;
}

export function prices(flags: Flags<typeof PRICE_OPTIONS>): Prices | undefined {
  const { "price-in": input, "price-out": output } = flags;
  if (input === undefined && output === undefined) return undefined;
  if (input === undefined || output === undefined) {
    throw usageError("--price-in and --price-out go together. Give both.");
  }
  return { input, output };
}
