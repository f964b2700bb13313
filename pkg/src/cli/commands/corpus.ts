import { usageError } from "../../engine/error.ts";
import { command, type Group } from "../command.ts";

const TIERS = ["invariant", "compressible"] as const;

export const corpus: Group = {
  subcommands: {
    import: command({
      args: ["SURFACE"],
      description:
        "Make an entry of each block of an instruction file. Run again, it adds only the blocks that the corpus has never held.",
      examples: ["loadbearing corpus import AGENTS.md"],
      run: (cli, [surface]) => cli.run("corpus-import", { surface: cli.path(surface) }),
    }),
    list: command({
      args: ["SURFACE"],
      description: "Show the live entries with their ids. Invariants are marked with !.",
      run: (cli, [surface]) => cli.run("corpus-list", { surface: cli.path(surface) }),
    }),
    render: command({
      args: ["SURFACE"],
      description: "Print every live entry as Markdown. That is the text to shorten into a candidate.",
      examples: ["loadbearing corpus render AGENTS.md > shorter.md"],
      async run(cli, [surface]) {
        const reply = await cli.call("corpus-list", { surface: cli.path(surface) });
        cli.show({ json: reply.json, text: reply.value.text, exitCode: reply.exitCode });
      },
    }),
    add: command({
      args: ["SURFACE"],
      description: "Add an entry at the end of a section. A section that does not exist is made.",
      options: {
        section: {
          type: "string",
          value: "TITLE",
          help: 'A heading, or a path such as "Testing > Unit tests"',
        },
        text: { type: "string", help: "The entry, in Markdown" },
        tier: { type: "string", choices: TIERS, help: "The default is compressible" },
      },
      examples: [
        'loadbearing corpus add AGENTS.md --section Git --text "Never force-push." --tier invariant',
      ],
      run(cli, [surface], { section, text, tier }) {
        if (section === undefined || text === undefined) {
          throw usageError(
            'corpus add needs --section and --text. For the top of the file, use --section "".',
          );
        }
        return cli.run("corpus-add", { surface: cli.path(surface), section, text, tier });
      },
    }),
    tier: command({
      args: ["SURFACE", "TIER", "[ID...]"],
      description: "Make entries invariant or compressible. An invariant stays verbatim in every proposal.",
      options: {
        matching: {
          type: "string",
          multiple: true,
          help: "Also every entry that holds these words; repeatable",
        },
        reason: { type: "string", help: "Why; needed to make an invariant compressible" },
      },
      examples: [
        "loadbearing corpus tier AGENTS.md invariant 3f9a1c2 77be0d4",
        "loadbearing corpus tier AGENTS.md invariant --matching never",
      ],
      run(cli, [surface, name, ...ids], { matching, reason }) {
        const tier = TIERS.find((tier) => tier === name);
        if (!tier) throw usageError(`TIER is ${TIERS.join(" or ")}, not "${name}".`);
        return cli.run("corpus-tier", { surface: cli.path(surface), tier, ids, matching, reason });
      },
    }),
    retire: command({
      args: ["SURFACE", "ID..."],
      description: "Take entries out of the corpus. Their rows stay, and a new row records the reason.",
      options: { reason: { type: "string", help: "Why they no longer hold" } },
      run: (cli, [surface, ...ids], { reason }) =>
        cli.run("corpus-retire", { surface: cli.path(surface), ids, reason }),
    }),
  },
};
