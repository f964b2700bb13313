import { usageError } from "../../engine/error.ts";
import { command } from "../command.ts";
import { CASES_OPTION } from "../harness.ts";
import { MODEL_OPTIONS, modelSettings } from "../model.ts";
import { signOff } from "../sign-off.ts";
import { versionName } from "./compare.ts";

export const cases = command({
  args: ["FILE"],
  description: "Cases that exist are kept. Nothing runs on a set until you confirm it.",
  examples: ["loadbearing cases AGENTS.md", "loadbearing cases AGENTS.md --gaps"],
  options: {
    ...CASES_OPTION,
    gaps: { type: "boolean", help: "Add cases for the sections that have none" },
    section: {
      type: "string",
      value: "NAME",
      multiple: true,
      help: "Add cases for this section; repeatable",
    },
    expect: { type: "boolean", help: "Draft expectations and a train and holdout split, for evolve" },
    diff: { type: "string", value: "OLD", help: "Add cases for what differs from OLD, a path or REV:path" },
    replace: { type: "boolean", help: "Discard the cases that exist, and draft again" },
    ...MODEL_OPTIONS,
  },
  async run(cli, [file], flags) {
    const of = { file: cli.path(file), cases: flags.cases, model: modelSettings(flags) };
    if (flags.diff !== undefined) {
      if (flags.gaps || flags.section || flags.replace || flags.expect) {
        throw usageError("--diff chooses its own cases. Run it on its own.");
      }
      return cli.run("cases-diff", { ...of, old: versionName(cli, flags.diff) });
    }
    if (flags.expect) {
      if (flags.gaps || flags.section) throw usageError("Add the cases first, then run --expect on its own.");
      return cli.run("cases-expect", { ...of, replace: flags.replace });
    }
    await cli.run("cases", { ...of, gaps: flags.gaps, sections: flags.section, replace: flags.replace });
  },
});

export const confirm = command({
  args: ["FILE"],
  description:
    "The cases define the behaviour that a smaller file must keep. Any later edit to them undoes the sign-off.",
  examples: ["loadbearing confirm AGENTS.md"],
  options: {
    ...CASES_OPTION,
    yes: { type: "boolean", short: "y", help: "Confirm without asking, as in a script" },
  },
  async run(cli, [file], flags) {
    const of = { file: cli.path(file), cases: flags.cases };
    if (flags.yes) return cli.run("confirm", of);
    if (cli.interactive) return cli.show(await signOff(cli, of));
    const shown = await cli.call("show-cases", of);
    if (shown.value.confirmed) return cli.show(shown);
    if (!cli.json) cli.print(shown.text);
    throw usageError(
      "Nothing was confirmed, since there is no terminal to ask on. Read the cases, then add --yes.",
    );
  },
});
