import { existsSync } from "node:fs";
import { isAbsolute } from "node:path";
import { usageError } from "../../engine/error.ts";
import type { Cli } from "../cli.ts";
import { command } from "../command.ts";
import { AGENT_OPTIONS, agent, HARNESS_OPTIONS, PRICE_OPTIONS, prices } from "../harness.ts";
import { MODEL_OPTIONS, modelSettings } from "../model.ts";
import { names } from "./proposal.ts";

/** A path or `REV:path`. As in git, a revision's path starts at the root unless it starts with a dot. */
export function versionName(cli: Cli, argument: string): string {
  const [, revision, path] = argument.match(/^([^:]*):(.*)$/s) ?? [];
  if (path === undefined || isAbsolute(argument) || existsSync(argument)) return cli.path(argument);
  return `${revision}:${/^\.\.?[\\/]/.test(path) ? cli.path(path) : path}`;
}

export const compare = command({
  args: ["OLD", "NEW"],
  description:
    "Runs both versions on the confirmed cases of OLD, and labels each instruction that differs as tested or " +
    "untested. Either may be REV:path, whose imports and cases are then read from that revision. Exits 3 if " +
    "behaviour is lost or a change is untested.",
  examples: [
    "loadbearing compare HEAD:AGENTS.md AGENTS.md",
    "loadbearing compare main:AGENTS.md AGENTS.md --model small --model large --accept c-1a2b3c4d",
  ],
  options: {
    accept: {
      type: "string",
      value: "ID",
      multiple: true,
      help: "A change or case whose effect is intended",
    },
    format: {
      type: "string",
      choices: ["text", "github"],
      help: "github prints Markdown for a pull request",
    },
    "skip-unchanged": { type: "boolean", help: "Make no call if both versions load the same text" },
    ...HARNESS_OPTIONS,
    ...AGENT_OPTIONS,
    ...PRICE_OPTIONS,
    ...MODEL_OPTIONS,
    model: {
      type: "string",
      value: "NAME",
      multiple: true,
      help: "Repeat it for a column each; the first judges",
    },
  },
  async run(cli, [older, newer], flags) {
    if (cli.json && flags.format) throw usageError("--json and --format do not go together. Give one.");
    const models = [...new Set(flags.model)];
    const reply = await cli.call("compare", {
      old: versionName(cli, older),
      new: versionName(cli, newer),
      cases: flags.cases,
      accept: names(flags.accept),
      runners: models.length > 1 ? models : [],
      rigor: flags.rigor,
      client: flags.client,
      agent: agent(flags),
      prices: prices(flags),
      skip_unchanged: flags["skip-unchanged"],
      model: modelSettings({ ...flags, model: models[0] }),
    });
    cli.show(flags.format === "github" ? { ...reply, text: reply.value.github } : reply);
  },
});
