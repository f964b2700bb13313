import { command } from "../command.ts";
import { AGENT_OPTIONS, agent, HARNESS_OPTIONS, PRICE_OPTIONS, prices } from "../harness.ts";
import { MODEL_OPTIONS, modelSettings } from "../model.ts";
import { ensureCases } from "../sign-off.ts";

export const map = command({
  args: ["FILE"],
  description:
    "Removes blocks in groups, reruns your confirmed cases, and labels every block load-bearing, redundant, " +
    "no effect seen or untested. It changes nothing.",
  examples: ["loadbearing map AGENTS.md"],
  options: { ...HARNESS_OPTIONS, ...AGENT_OPTIONS, ...PRICE_OPTIONS, ...MODEL_OPTIONS },
  async run(cli, [file], flags) {
    const [of, model] = [{ file: cli.path(file), cases: flags.cases }, modelSettings(flags)];
    const how = { rigor: flags.rigor, client: flags.client, agent: agent(flags), prices: prices(flags) };
    await ensureCases(cli, of, model);
    await cli.run("map", { ...of, ...how, model });
  },
});
