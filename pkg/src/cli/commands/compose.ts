import { buffer } from "node:stream/consumers";
import { usageError } from "../../engine/error.ts";
import type { Cli } from "../cli.ts";
import { command, type Flags, type Group, type Options } from "../command.ts";
import { MODEL_OPTIONS, modelSettings } from "../model.ts";
import type { Marker } from "../retention/marking.ts";
import { versionName } from "./compare.ts";

const CONSUMER = {
  consumer: { type: "string", value: "NAME", help: "Who reads this rendition, such as claude or codex" },
} as const satisfies Options;

const MAP_OPTIONS = {
  extract: { type: "boolean", help: "Have models fill the map in" },
  "drop-rest": {
    type: "string",
    value: "REASON",
    help: "Ask nothing: mark all that is unmarked as dropped, and save the map",
  },
  "mapped-by": { type: "string", value: "NAME", help: "Your name, as the map's author" },
  restart: { type: "boolean", help: "Discard the saved marks" },
} as const satisfies Options;

const RULING_OPTIONS = {
  "attestation-text": { type: "string", help: "Your own words, naming each id that you accept" },
  accept: {
    type: "string",
    value: "IDS",
    multiple: true,
    help: "The changed and dropped ids that you give up",
  },
} as const satisfies Options;

function target(cli: Cli, surface: string, { consumer }: Flags<typeof CONSUMER>) {
  if (consumer === undefined) throw usageError("Say who reads the rendition, as in --consumer claude.");
  return { surface: cli.path(surface), consumer };
}

const ids = (lists: string[] = []) => lists.flatMap((list) => list.split(/[\s,]+/)).filter(Boolean);

/** Marks with the flags or at the terminal. False if there is no one to ask, so a map is to be printed. */
async function mark(cli: Cli, marker: Marker, flags: Flags<typeof MAP_OPTIONS>): Promise<boolean> {
  const start = { mapped_by: flags["mapped-by"], marks: flags.restart ? [] : undefined };
  if (flags["drop-rest"] !== undefined) {
    if (flags.extract) throw usageError("Give only one of --extract and --drop-rest.");
    if (!start.mapped_by?.trim()) throw usageError("--drop-rest needs your name, in --mapped-by.");
    cli.show(await marker({ ...start, drop_rest: flags["drop-rest"], save: true }));
    return true;
  }
  if (flags.extract || !cli.interactive || !process.stdout.isTTY) return false;
  const { markAtTerminal } = await import("../retention/marking.ts");
  await markAtTerminal(cli, marker, start);
  return true;
}

async function standardInput(): Promise<string> {
  const bytes = await buffer(process.stdin);
  try {
    return new TextDecoder(bytes[0] === 0xff ? "utf-16le" : "utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw usageError("The standard input is not UTF-8. Pass the candidate as a file.");
  }
}

export const compose: Group = {
  default: "stage",
  subcommands: {
    stage: command({
      args: ["SURFACE"],
      description:
        "Stage a candidate; the word `stage` may be left out. The candidate must hold every invariant and fit " +
        "the budget. Without --candidate, --trim or --draft it is the whole corpus. No instruction file changes.",
      options: {
        ...CONSUMER,
        setpoint: {
          type: "string",
          choices: ["lite", "medium", "heavy"],
          help: "Keep 40%, 70% or all of the compressible bytes. Saved in the project's config",
        },
        output: { type: "path", help: "The file that this consumer reads, if not SURFACE. Saved too" },
        "max-bytes": { type: "integer", help: "A budget in place of the setpoint's. Saved too" },
        candidate: { type: "string", value: "FILE|-", help: "Your own text" },
        trim: { type: "boolean", help: "Leave whole passages out until the rest fits; no model" },
        draft: { type: "boolean", help: "Have a model write it" },
        ...MODEL_OPTIONS,
      },
      examples: [
        "loadbearing compose AGENTS.md --consumer claude --setpoint lite --trim",
        "loadbearing compose AGENTS.md --consumer claude --candidate shorter.md",
      ],
      async run(cli, [surface], flags) {
        const { candidate, draft, trim, setpoint, output } = flags;
        await cli.run("compose", {
          ...target(cli, surface, flags),
          ...(candidate === "-"
            ? { text: await standardInput() }
            : { candidate: candidate && cli.path(candidate) }),
          ...{ draft, trim, setpoint, output, max_bytes: flags["max-bytes"], model: modelSettings(flags) },
        });
      },
    }),
    map: command({
      args: ["SURFACE"],
      description:
        "Mark what became of each removed block. On a terminal it asks, and saves the map for `commit`. " +
        "Otherwise it prints a skeleton to fill in.",
      options: { ...CONSUMER, ...MAP_OPTIONS, ...MODEL_OPTIONS },
      async run(cli, [surface], flags) {
        const named = target(cli, surface, flags);
        if (await mark(cli, (marking) => cli.call("compose-mark", { ...named, marking }), flags)) {
          if (!cli.json)
            cli.note(
              "\nWhen every passage is marked, run `loadbearing commit` with the same surface and consumer.",
            );
          return;
        }
        const { extract, restart } = flags;
        await cli.run("compose-map", { ...named, extract, restart, model: modelSettings(flags) });
      },
    }),
    test: command({
      args: ["SURFACE"],
      description: "Run the old text and the candidate on the confirmed cases. `commit` reads the result.",
      options: {
        ...CONSUMER,
        cases: { type: "path", help: "Cases other than the file's own" },
        rigor: { type: "string", choices: ["basic", "standard", "strict"], help: "The default is standard" },
        ...MODEL_OPTIONS,
      },
      run(cli, [surface], flags) {
        const { cases, rigor } = flags;
        return cli.run("compose-test", {
          ...target(cli, surface, flags),
          cases,
          rigor,
          model: modelSettings(flags),
        });
      },
    }),
    status: command({
      args: ["SURFACE"],
      description: "Show each consumer's setpoint, and what has changed since its last commit.",
      options: CONSUMER,
      run: (cli, [surface], { consumer }) =>
        cli.run("compose-status", { surface: cli.path(surface), consumer }),
    }),
  },
};

export const commit = command({
  args: ["SURFACE"],
  description:
    "Checks the staged candidate against the invariants, the budget, the retention map and its test. If all " +
    "pass, it records the rendition and makes a proposal for `apply`. On a terminal it asks for your ruling.",
  options: {
    ...CONSUMER,
    attestor: { type: "string", value: "NAME", help: "Your name" },
    ...RULING_OPTIONS,
    "retention-map": { type: "path", help: "A map other than the one that `compose map` saved" },
    "waive-behavior": {
      type: "string",
      value: "REASON",
      help: "Go ahead with untested or diverged behaviour",
    },
    "dry-run": { type: "boolean", help: "Run the gates and write nothing; needs no attestation" },
  },
  examples: [
    "loadbearing commit AGENTS.md --consumer claude",
    'loadbearing commit AGENTS.md --consumer claude --attestor "$USER" --accept C1 --attestation-text "CI covers C1."',
  ],
  async run(cli, [surface], flags) {
    const request = {
      ...target(cli, surface, flags),
      attestor: flags.attestor,
      attestation_text: flags["attestation-text"],
      accept: ids(flags.accept),
      retention_map: flags["retention-map"],
      waive_behavior: flags["waive-behavior"],
      dry_run: flags["dry-run"],
    };
    if (!cli.interactive || request.dry_run || request.attestation_text !== undefined) {
      return cli.run("commit", request);
    }
    const { commitAtTerminal } = await import("../retention/ruling.ts");
    await commitAtTerminal(cli, request);
  },
});

export const retain = command({
  args: ["OLD", "NEW"],
  description:
    "Passes if NEW holds every block of OLD as it was, or a retention map accounts for each one that it " +
    "does not. Either may be REV:path. It needs no corpus, no config and no model.",
  options: {
    map: { type: "boolean", help: "Make a map: ask on a terminal, or else print a skeleton" },
    "retention-map": {
      type: "path",
      help: "The map to check, or with --map to save (marks go to retention-map.json)",
    },
    ...RULING_OPTIONS,
    ...MAP_OPTIONS,
    ...MODEL_OPTIONS,
  },
  examples: [
    "loadbearing retain origin/main:AGENTS.md AGENTS.md",
    "loadbearing retain origin/main:AGENTS.md AGENTS.md --map",
    'loadbearing retain old.md new.md --retention-map retention-map.json --accept C1 --attestation-text "Drop C1"',
  ],
  async run(cli, [before, after], flags) {
    const pair = { old: versionName(cli, before), new: versionName(cli, after) };
    const { map, extract, restart, "retention-map": file } = flags;
    if (!map) {
      const stray = Object.keys(MAP_OPTIONS).find((name) => name in flags);
      if (stray) throw usageError(`--${stray} goes with --map.`);
      const ruling = { attestation_text: flags["attestation-text"], accept: ids(flags.accept) };
      return cli.run("retain", { ...pair, retention_map: file, ...ruling });
    }
    const retention_map = file ?? cli.path("retention-map.json");
    if (await mark(cli, (marking) => cli.call("retain-mark", { ...pair, retention_map, marking }), flags)) {
      if (!cli.json)
        cli.note("\nTo check it, run retain with --retention-map, --accept and --attestation-text.");
      return;
    }
    await cli.run("retain-map", {
      ...pair,
      extract,
      retention_map: file,
      restart,
      model: modelSettings(flags),
    });
    if (file && !cli.json) cli.note(`Saved in ${file}.`);
  },
});
