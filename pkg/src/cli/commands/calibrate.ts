import { command } from "../command.ts";
import { HARNESS_OPTIONS } from "../harness.ts";
import { MODEL_OPTIONS, modelSettings } from "../model.ts";
import { ensureCases } from "../sign-off.ts";

export const calibrate = command({
  args: ["FILE"],
  description:
    "Compares the file with itself, which should raise no alarm, and with copies that lost one exercised rule, which should each be caught. Your file is not changed.",
  examples: ["loadbearing calibrate AGENTS.md"],
  options: {
    plants: { type: "integer", help: "Rules to remove, and as many to reverse (4)" },
    ...HARNESS_OPTIONS,
    ...MODEL_OPTIONS,
  },
  async run(cli, [file], flags) {
    const of = { file: cli.path(file), cases: flags.cases };
    const model = modelSettings(flags);
    await ensureCases(cli, of, model);
    await cli.run("calibrate", { ...of, model, rigor: flags.rigor, plants: flags.plants });
  },
});
