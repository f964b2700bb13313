// Takes a person through a document's cases, up to their confirmation.
import type { Case, CasesView, ModelSettings } from "#types";
import { cancelledError, LoadbearingError } from "../engine/error.ts";
import type { Reply, Sparse } from "../engine/session.ts";
import type { Cli } from "./cli.ts";
import { ask, choose, confirm, edit } from "./prompts.ts";

export interface CasesOf {
  file: string;
  cases: string | undefined;
}

/** Keeps the person's text in the editor until the engine accepts it, or they give it up. */
async function editCases(cli: Cli, of: CasesOf, cases: Case[]): Promise<void> {
  let text = `${JSON.stringify(cases, null, 2)}\n`;
  do {
    text = await edit(text, "cases.json");
    try {
      await cli.call("save-cases", { ...of, items: JSON.parse(text) });
      return;
    } catch (error) {
      if (!(error instanceof SyntaxError || error instanceof LoadbearingError)) throw error;
      cli.note(`These cases cannot be saved: ${error.message}`);
    }
  } while (await confirm("Go back to your edit?"));
}

async function rejectCases(cli: Cli, of: CasesOf, cases: Case[]): Promise<void> {
  const ids = (await ask("Which ids?")).split(/[\s,]+/).filter(Boolean);
  const unknown = ids.filter((id) => !cases.some((known) => known.id === id));
  if (unknown.length > 0) cli.note(`There is no case ${unknown.join(", ")}, so none was rejected.`);
  else await cli.call("save-cases", { ...of, items: cases.filter(({ id }) => !ids.includes(id)) });
}

/** Shows the cases until the person confirms them or quits. With `model`, gaps can be drafted too. */
export async function signOff(
  cli: Cli,
  of: CasesOf,
  model?: Sparse<ModelSettings>,
): Promise<Reply<CasesView>> {
  for (;;) {
    const shown = await cli.call("show-cases", of);
    const { set, hash, confirmed, shortfall, sections } = shown.value;
    if (confirmed || set.cases.length === 0) return confirmed ? shown : cli.call("confirm", of);
    cli.note(shown.text);
    const choices: Record<string, string> = {
      ...(shortfall ? {} : { y: "confirm" }),
      e: "edit",
      r: "reject some",
      ...(model && sections.some((section) => section.case_ids.length === 0)
        ? { g: "draft for the gaps" }
        : {}),
      q: "quit",
    };
    const choice = await choose("Do these cases define the behaviour to keep?", choices);
    if (choice === "y") return cli.call("confirm", { ...of, hash });
    if (choice === "q") throw cancelledError();
    if (choice === "e") await editCases(cli, of, set.cases);
    if (choice === "r") await rejectCases(cli, of, set.cases);
    if (choice === "g") await cli.call("cases", { ...of, model, gaps: true });
  }
}

/** On a terminal, drafts and confirms cases if that is still to do. Elsewhere the run itself refuses. */
export async function ensureCases(cli: Cli, of: CasesOf, model: Sparse<ModelSettings>): Promise<void> {
  if (!cli.interactive) return;
  const { value } = await cli.call("show-cases", of);
  if (value.set.cases.length === 0) await cli.call("cases", { ...of, model });
  await signOff(cli, of, model);
}
