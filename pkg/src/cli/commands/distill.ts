import { usageError } from "../../engine/error.ts";
import { command } from "../command.ts";
import { AGENT_OPTIONS, agent, HARNESS_OPTIONS, PRICE_OPTIONS, prices } from "../harness.ts";
import { MODEL_OPTIONS, modelSettings } from "../model.ts";
import { ensureCases } from "../sign-off.ts";

function percentage(text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  if (!/^\d{1,3}%?$/.test(text))
    throw usageError(`--target takes a whole percentage, as in 33%, not "${text}".`);
  return Number.parseInt(text, 10);
}

export const distill = command({
  args: ["FILE"],
  description:
    "Runs the file and smaller versions of it on your confirmed cases, and proposes the smallest that lost no behaviour. Your file changes only when you apply the proposal.",
  examples: [
    "loadbearing distill AGENTS.md --base-url http://localhost:11434/v1 --model NAME",
    "loadbearing distill AGENTS.md --extract --target 50% --client codex",
  ],
  options: {
    extract: { type: "boolean", help: "Also move situational sections to files loaded on demand" },
    target: { type: "string", value: "PERCENT", help: "Stop once this much is cut" },
    rounds: { type: "integer", help: "Candidates to try (5). With 0, only show what the guard permits" },
    untested: { type: "boolean", help: "Also offer edits to untested text, each for you to approve" },
    "then-clarify": { type: "boolean", help: "Then run clarify on the result, with a fresh baseline" },
    ...HARNESS_OPTIONS,
    ...AGENT_OPTIONS,
    ...PRICE_OPTIONS,
    ...MODEL_OPTIONS,
  },
  async run(cli, [file], flags) {
    const { rigor, rounds, extract, untested, client } = flags;
    const of = { file: cli.path(file), cases: flags.cases };
    const model = modelSettings(flags);
    const aims = { target: percentage(flags.target), agent: agent(flags), prices: prices(flags) };
    await ensureCases(cli, of, model);
    await cli.run(flags["then-clarify"] ? "distill-then-clarify" : "distill", {
      ...of,
      ...aims,
      model,
      rigor,
      rounds,
      extract,
      untested,
      client,
    });
  },
});
