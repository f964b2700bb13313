import { Cli } from "../cli.ts";
import { command } from "../command.ts";

export const demo = command({
  description:
    "Replays a recorded distill of a sample file through the real engine. It needs no model and no key, and leaves its report in .loadbearing/ under the working folder.",
  run: (cli) => new Cli(cli.json, cli.cwd).run("demo", {}),
});
