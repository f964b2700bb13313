// The flags of every command that calls a model.
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import type { ModelRole, ModelSettings } from "#types";
import { usageError } from "../engine/error.ts";
import type { Sparse } from "../engine/session.ts";
import type { Flags, Options } from "./command.ts";

const ROLES: ModelRole[] = ["deriver", "runner", "extractor", "judge", "writer", "analyst"];
const MODEL_VARIABLES = /^(LOADBEARING|OPENAI|ANTHROPIC|AZURE_OPENAI|OPENROUTER|GEMINI)_/;

export const MODEL_OPTIONS = {
  "base-url": {
    type: "string",
    value: "URL",
    help: "The endpoint. Its key is read from LOADBEARING_API_KEY",
  },
  model: { type: "string", value: "NAME", help: "The model" },
  api: { type: "string", choices: ["openai", "anthropic"], help: "The endpoint's wire format" },
  command: {
    type: "string",
    value: "COMMAND",
    help: "In place of an endpoint: reads a prompt, prints the reply",
  },
  "role-model": {
    type: "string",
    value: "ROLE=NAME",
    multiple: true,
    help: `Another model for one role (${ROLES.join(", ")}); repeatable`,
  },
  concurrency: { type: "integer", help: "Calls at a time (8)" },
  timeout: { type: "number", value: "SECONDS", help: "The time limit of one call" },
  retries: { type: "integer", help: "Retries of a call that fails (5)" },
  "spend-calls": { type: "integer", help: "Make at most this many calls" },
  "spend-tokens": { type: "integer", help: "Spend at most this many tokens" },
  fresh: { type: "boolean", help: "Ask again even where the journal has a reply" },
} as const satisfies Options;

export type ModelFlags = Flags<typeof MODEL_OPTIONS>;

function roleAndModel(pair: string): [string, string] {
  const [, role, name] = pair.match(/^([^=]+)=(.+)$/) ?? [];
  if (!role || !name) throw usageError(`--role-model takes ROLE=NAME, as in judge=big-model, not "${pair}".`);
  if (!ROLES.some((known) => known === role)) {
    throw usageError(`"${role}" is not a role. Give --role-model one of: ${ROLES.join(", ")}.`);
  }
  return [role, name];
}

/** The `model` field of a request. The engine merges flags, environment and config files. */
export function modelSettings(flags: ModelFlags): Sparse<ModelSettings> {
  return {
    base_url: flags["base-url"],
    model: flags.model,
    api: flags.api,
    command: flags.command,
    roles: Object.fromEntries((flags["role-model"] ?? []).map(roleAndModel)),
    concurrency: flags.concurrency,
    timeout: flags.timeout,
    retries: flags.retries,
    spend_calls: flags["spend-calls"],
    spend_tokens: flags["spend-tokens"],
    fresh: flags.fresh,
    env: Object.fromEntries(Object.entries(process.env).filter(([name]) => MODEL_VARIABLES.test(name))),
    user_config: resolve(
      process.env.XDG_CONFIG_HOME || join(homedir(), ".config"),
      "loadbearing/config.toml",
    ),
  };
}
