import { usageError } from "../../engine/error.ts";
import type { Request } from "../../engine/session.ts";
import type { Cli } from "../cli.ts";
import { command } from "../command.ts";
import { AGENT_OPTIONS, HARNESS_OPTIONS, PRICE_OPTIONS, prices } from "../harness.ts";
import { MODEL_OPTIONS, modelSettings } from "../model.ts";
import { ask } from "../prompts.ts";
import { ensureCases } from "../sign-off.ts";

type Answers = Record<number, string>;

function parseAnswers(flags: string[]): Answers {
  const parse = (flag: string) => {
    const [, line, text] = /^(\d{1,9})=(.*\S.*)$/s.exec(flag) ?? [];
    if (!text)
      throw usageError(`--answer takes a line and what it means, as in 12="over 400 lines", not "${flag}".`);
    return [Number(line), text];
  };
  return Object.fromEntries(flags.map(parse));
}

async function askAuthor(cli: Cli, request: Request<"clarify">): Promise<Answers> {
  const answers: Answers = {};
  for (const { line, sentence, question } of (await cli.call("clarify-questions", request)).value.questions) {
    cli.note(`\nLine ${line}: ${sentence}\n${question}`);
    const answer = await ask("Your answer (Enter skips it):");
    if (answer) answers[line] = [answers[line], answer].filter(Boolean).join("; ");
  }
  return answers;
}

export const clarify = command({
  args: ["FILE"],
  description:
    "Rewrites the sentences that `check` releases so that they name the action, and proposes the rewrites only if " +
    "no behaviour is lost on your confirmed cases and the model had less to interpret. Battle-scars stay as they " +
    "are. Your file changes only when you apply the proposal.",
  examples: [
    "loadbearing clarify AGENTS.md --base-url http://localhost:11434/v1 --model NAME",
    'loadbearing clarify AGENTS.md --answer 12="over 400 lines"',
  ],
  options: {
    answer: {
      type: "string",
      value: "LINE=TEXT",
      multiple: true,
      help: "What the vague words on a line mean",
    },
    ...HARNESS_OPTIONS,
    client: AGENT_OPTIONS.client,
    ...PRICE_OPTIONS,
    ...MODEL_OPTIONS,
  },
  async run(cli, [file], flags) {
    const of = { file: cli.path(file), cases: flags.cases };
    const model = modelSettings(flags);
    const request = { ...of, model, rigor: flags.rigor, client: flags.client, prices: prices(flags) };
    const given = flags.answer && parseAnswers(flags.answer);
    await ensureCases(cli, of, model);
    const answers = given ?? (cli.interactive ? await askAuthor(cli, request) : {});
    await cli.run("clarify", { ...request, answers });
  },
});
