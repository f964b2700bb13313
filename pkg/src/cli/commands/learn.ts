import { homedir } from "node:os";
import { resolve, sep } from "node:path";
import type { TranscriptFilter } from "#types";
import { cancelledError, usageError } from "../../engine/error.ts";
import type { Sparse } from "../../engine/session.ts";
import { opencodeFolders } from "../../node/opencode.ts";
import type { Cli } from "../cli.ts";
import { command, type Flags, type Group, type Options } from "../command.ts";
import { AGENT_OPTIONS, agent, HARNESS_OPTIONS } from "../harness.ts";
import { MODEL_OPTIONS, modelSettings } from "../model.ts";
import { confirm } from "../prompts.ts";

const TRANSCRIPT_OPTIONS = {
  from: {
    type: "path",
    multiple: true,
    help: "Read this transcript or folder, not the clients' own; repeatable",
  },
  client: {
    type: "string",
    multiple: true,
    choices: ["claude", "codex", "gemini", "pi", "opencode", "plain"],
    help: "Only this client's transcripts; repeatable",
  },
  since: {
    type: "string",
    value: "AGE",
    help: "Only runs active within this time, as in 7d or 8w, or all (30d)",
  },
  limit: { type: "integer", help: "Sample this many transcripts if there are more (100)" },
  salt: { type: "string", value: "TEXT", help: "Draw another sample" },
  strict: { type: "boolean", help: "Leave out runs whose tie to this repository is a guess" },
  "any-project": { type: "boolean", help: "Keep runs from other projects too" },
} as const satisfies Options;

function days(age: string | undefined): number | undefined {
  if (age === undefined) return undefined;
  if (age === "all") return 0;
  const [, number, unit] = age.match(/^([1-9]\d{0,4})([dw]?)$/) ?? [];
  if (!number) throw usageError(`--since takes days or weeks, as in 7d or 8w, or all; not "${age}".`);
  return Number(number) * (unit === "w" ? 7 : 1);
}

async function transcripts(
  cli: Cli,
  flags: Flags<typeof TRANSCRIPT_OPTIONS>,
): Promise<Sparse<TranscriptFilter>> {
  cli.mount(await opencodeFolders(cli.root));
  const folder = (path: string | undefined) => (path ? resolve(path).replaceAll(sep, "/") : undefined);
  const { from, client, limit, salt, strict } = flags;
  const environment = {
    project: folder(cli.root),
    home: folder(homedir()),
    claude_config_dir: folder(process.env.CLAUDE_CONFIG_DIR),
    codex_home: folder(process.env.CODEX_HOME),
    gemini_cli_home: folder(process.env.GEMINI_CLI_HOME),
    pi_coding_agent_dir: folder(process.env.PI_CODING_AGENT_DIR),
    xdg_data_home: folder(process.env.XDG_DATA_HOME),
  };
  const any_project = flags["any-project"];
  return {
    from,
    clients: client,
    since_days: days(flags.since),
    limit,
    salt,
    strict,
    any_project,
    environment,
  };
}

const run = command({
  args: ["[FILE...]"],
  description:
    "Reads your agents' recent transcripts, finds the mistakes that recur and the rules that do harm, and " +
    "proposes edits to AGENTS.md or CLAUDE.md, each with quotes. Secrets are masked before anything is sent. " +
    "Each FILE gets its own proposal; a nested one learns from the runs in its folder.",
  examples: [
    "loadbearing learn --dry-run",
    "loadbearing learn --base-url http://localhost:11434/v1 --model NAME",
    "loadbearing learn AGENTS.md api/AGENTS.md --from exports/",
  ],
  options: {
    "dry-run": { type: "boolean", help: "Print exactly what would be sent. Needs no endpoint" },
    ...TRANSCRIPT_OPTIONS,
    skill: { type: "string", value: "NAME", help: "Learn for this skill alone" },
    "no-skills": { type: "boolean", help: "Leave skills as they are, and create none" },
    "skills-dir": { type: "path", help: "Where skills live (.agents/skills)" },
    user: { type: "boolean", help: "Learn for your user-level file, from the runs of all projects" },
    budget: { type: "integer", value: "TOKENS", help: "For the file and its skills' descriptions (5000)" },
    "min-evidence": { type: "integer", help: "Unrelated runs that must back an edit (2)" },
    "max-edits": { type: "integer", help: "Edits in one proposal (5; up to 20 when over budget)" },
    ...MODEL_OPTIONS,
  },
  async run(cli, files, flags) {
    await cli.run("learn", {
      files: files.map((file) => cli.path(file)),
      skill: flags.skill,
      no_skills: flags["no-skills"],
      user: flags.user,
      transcripts: await transcripts(cli, flags),
      settings: {
        budget: flags.budget,
        min_evidence: flags["min-evidence"],
        max_edits: flags["max-edits"],
        skills_dir: flags["skills-dir"],
      },
      dry_run: flags["dry-run"],
      model: modelSettings(flags),
    });
  },
});

const scan = command({
  description:
    "Lists the transcripts that `learn` would read, and counts those it would skip. Calls no model.",
  options: TRANSCRIPT_OPTIONS,
  run: async (cli, _, flags) => cli.run("learn-scan", await transcripts(cli, flags)),
});

const status = command({
  args: ["[FILE]"],
  description: "Lists the gaps seen so far with their phrasings, the proposals, and the rejected edits.",
  run: (cli, [file]) => cli.run("learn-status", { file: file && cli.path(file) }),
});

const split = command({
  args: ["GAP", "PHRASING"],
  description: "Undoes a wrong merge: the numbered phrasing of a gap becomes a gap of its own.",
  examples: ["loadbearing learn split 3f9c1e7a52b0d846 2"],
  run(cli, [gap, phrasing]) {
    if (!/^\d{1,6}$/.test(phrasing))
      throw usageError("PHRASING is a number, as `loadbearing learn status` shows it.");
    return cli.run("learn-split", { gap, phrasing: Number(phrasing) });
  },
});

const test = command({
  args: ["ID"],
  description:
    "Drafts test cases from the evidence of each edit in a proposal, asks you to confirm them, runs them with " +
    "and without the edit, and labels it helped, no change, worse or unmeasured.",
  options: {
    yes: { type: "boolean", short: "y", help: "Confirm the cases without asking" },
    rigor: HARNESS_OPTIONS.rigor,
    agent: AGENT_OPTIONS.agent,
    "agent-timeout": AGENT_OPTIONS["agent-timeout"],
    ...MODEL_OPTIONS,
  },
  async run(cli, [proposal], flags) {
    const model = modelSettings(flags);
    const drafted = await cli.call("learn-cases", { proposal, model });
    const { cases, confirmed } = drafted.value;
    if (cases.length === 0) return cli.show(drafted);
    if (!confirmed) {
      if (!flags.yes && !cli.interactive) {
        cli.show(drafted);
        throw usageError("The cases need your sign-off. Read them, then run this again with --yes.");
      }
      cli.note(drafted.text);
      if (!flags.yes && !(await confirm("Run these cases?"))) throw cancelledError();
      await cli.call("learn-cases", { proposal, confirm: true });
    }
    await cli.run("learn-test", { proposal, rigor: flags.rigor, agent: agent(flags), model });
  },
});

export const learn: Group = { subcommands: { run, scan, status, split, test }, default: "run" };
