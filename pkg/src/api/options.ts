// The options that every function with a model shares.
import type { ModelApi, ModelRole, ModelSettings, ProgressEvent } from "#types";
import { usageError } from "../engine/error.ts";
import type { Host } from "../engine/host.ts";
import type { Sparse } from "../engine/session.ts";

/** An OpenAI-compatible or Anthropic server. */
export interface Endpoint {
  baseUrl: string;
  /** The model's name at that server. */
  name: string;
  /** Left out, it is told from the URL. */
  api?: ModelApi;
  /** Sent to `baseUrl` and nowhere else. The environment's keys are never read. */
  apiKey?: string;
  /** Models that replace `name` for single roles. */
  roles?: { [Role in ModelRole]?: string };
}

export interface ModelCall {
  role: ModelRole;
  system: string;
  user: string;
  /** The JSON Schema that the reply must fit. */
  schema: Record<string, unknown>;
  /** Fires when the reply is no longer wanted. */
  signal: AbortSignal;
}

/** Your own way to reach a model. Return its text, or the object that it produced. */
export type ModelFunction = (call: ModelCall) => Promise<string | object>;

export interface RunOptions {
  model: Endpoint | ModelFunction;
  /** Rejects the call at once with the kind `cancelled`, and aborts its requests. */
  signal?: AbortSignal;
  onProgress?: (event: ProgressEvent) => void;
  /** Calls at a time. The default is 8. */
  concurrency?: number;
  /** Seconds for one call. */
  timeout?: number;
  /** The default is 5. */
  retries?: number;
  spendCalls?: number;
  spendTokens?: number;
  /**
   * Receives each valid reply, even if the run then fails. Pass the same map again and those calls are
   * not repeated. With a model function, keep one map for each model.
   */
  journal?: Map<string, string>;
}

const RUN_OPTIONS = [
  ...["model", "signal", "onProgress", "concurrency", "timeout", "retries"],
  ...["spendCalls", "spendTokens", "journal"],
];

/** Callers in plain JavaScript have no compiler, and a misspelt spending cap must not pass in silence. */
export function requireKnown(options: unknown, known: readonly string[]): void {
  if (typeof options !== "object" || options === null) throw usageError("Pass the options as an object.");
  const unknown = Object.keys(options).find((name) => !known.includes(name));
  if (unknown) throw usageError(`There is no option "${unknown}". The options are: ${known.join(", ")}.`);
}

/** `own` names the options that the function adds. */
export function requireRunOptions(options: RunOptions, own: readonly string[]): void {
  requireKnown(options, [...RUN_OPTIONS, ...own]);
  const { model, signal, onProgress, journal } = options;
  const faults = {
    "`model` must be an endpoint, as in { baseUrl, name }, or an async function.":
      typeof model !== "function" && (typeof model?.baseUrl !== "string" || typeof model.name !== "string"),
    "`signal` must be an AbortSignal.":
      signal !== undefined && typeof signal?.addEventListener !== "function",
    "`onProgress` must be a function.": onProgress !== undefined && typeof onProgress !== "function",
    "`journal` must be a Map.": journal !== undefined && typeof journal?.set !== "function",
  };
  for (const [message, found] of Object.entries(faults)) if (found) throw usageError(message);
  if (typeof model !== "function") requireKnown(model, ["baseUrl", "name", "api", "apiKey", "roles"]);
}

export function modelSettings(options: RunOptions): Sparse<ModelSettings> {
  const { model, concurrency, timeout, retries, spendCalls, spendTokens } = options;
  const numbers = { concurrency, timeout, retries, spendCalls, spendTokens };
  // JSON would turn NaN into null, which the engine reads as "no limit".
  const [bad] = Object.entries(numbers).find(([, value]) => Number.isNaN(value)) ?? [];
  if (bad) throw usageError(`\`${bad}\` is NaN. Pass a number, or leave it out.`);
  const limits = { concurrency, timeout, retries, spend_calls: spendCalls, spend_tokens: spendTokens };
  if (typeof model === "function") return { ...limits, callback: true };
  const { baseUrl, name, api, apiKey, roles } = model;
  return { ...limits, base_url: baseUrl, model: name, api, api_key: apiKey, roles };
}

export function hostFor({ model, signal, onProgress }: RunOptions): Host {
  if (typeof model !== "function") return { signal, progress: onProgress };
  return {
    signal,
    progress: onProgress,
    async complete({ role, system, user, schema }, signal) {
      const reply = await model({
        role: role as ModelRole,
        system,
        user,
        schema: JSON.parse(schema),
        signal,
      });
      if (reply === undefined || reply === null) throw new Error("it returned nothing");
      return typeof reply === "string" ? reply : JSON.stringify(reply);
    },
  };
}
