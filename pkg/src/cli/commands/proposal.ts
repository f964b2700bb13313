import type { ProposalItemView, ProposalView } from "#types";
import type { Cli } from "../cli.ts";
import { command, type Options } from "../command.ts";
import { ask, choose, confirm } from "../prompts.ts";

const DECISIONS = {
  accept: { type: "string", value: "EDIT", multiple: true, help: "Accept these edits (e1,e2), or all" },
  reject: { type: "string", value: "EDIT", multiple: true, help: "Reject these edits, or all" },
  reason: { type: "string", value: "TEXT", help: "Why, recorded with the rejections" },
} as const satisfies Options;

const ALLOW = {
  allow: {
    type: "path",
    multiple: true,
    help: "Let this path be written though it is outside the project or not an instruction file",
  },
} as const satisfies Options;

/** `--accept a,b --accept c` as one list. */
export function names(values: string[] = []): string[] {
  return values.flatMap((value) => value.split(",").map((name) => name.trim())).filter(Boolean);
}

/** Records each answer at once, so that quitting loses none. False if the person quit. */
async function decide(cli: Cli, id: string, items: ProposalItemView[], question: string): Promise<boolean> {
  for (const { text } of items) cli.print(`\n${text}`);
  const ids = items.map(({ item }) => item.id);
  const answer = await choose(question, { a: "accept", r: "reject", s: "skip", q: "quit" }, "s");
  if (answer === "a") await cli.call("review", { id, accept: ids });
  if (answer === "r") await cli.call("review", { id, reject: ids, reason: await ask("Why? (optional)") });
  return answer !== "q";
}

async function walkThrough(
  cli: Cli,
  { summary, divisible, items, attachments }: ProposalView,
): Promise<void> {
  const { id, title, evidence } = summary;
  cli.print([title, `Evidence: ${evidence}`, ...attachments.map((path) => `See ${path}`)].join("\n"));
  const steps = divisible ? items.map((item) => [item]) : [items];
  for (const [index, step] of steps.entries()) {
    if (!(await decide(cli, id, step, `${index + 1} of ${steps.length}:`))) return;
  }
  const view = (await cli.call("review", { id })).value.proposal;
  if (!view) return;
  cli.print(`\n${view.standing}`);
  if (view.items.some((item) => item.selected) && (await confirm("Apply now?"))) {
    await cli.run("apply", { id, untested: view.needs_untested });
  }
}

export const review = command({
  args: ["[ID]"],
  description:
    "Lists proposals, or shows one with the diff and reason of each edit. On a terminal it asks about each " +
    "edit and then offers to apply. The start or the end of an id is enough.",
  options: { ...DECISIONS, show: { type: "boolean", help: "Only print it, even on a terminal" } },
  examples: [
    "loadbearing review",
    'loadbearing review 1a2b3c4d --accept all --reject e3 --reason "a one-off"',
  ],
  async run(cli, [id], flags) {
    const [accept, reject] = [names(flags.accept), names(flags.reject)];
    const reply = await cli.call("review", { id, accept, reject, reason: flags.reason });
    const view = reply.value.proposal;
    const asks = cli.interactive && !flags.show && accept.length + reject.length === 0;
    if (asks && view && !["applied", "stale"].includes(view.summary.status)) await walkThrough(cli, view);
    else cli.show(reply);
  },
});

export const apply = command({
  args: ["ID"],
  description:
    "Writes a proposal's tested edits, and the untested ones you accepted, into your files. It refuses if a " +
    "file has changed since, keeps a backup, and changes all files or none.",
  options: {
    ...DECISIONS,
    untested: { type: "boolean", help: "Apply even though a tested edit is left out" },
    ...ALLOW,
  },
  examples: [
    "loadbearing apply distill-agents-1a2b3c4d",
    "loadbearing apply 1a2b3c4d --reject e2 --untested",
  ],
  run: (cli, [id], { accept, reject, reason, allow, untested }) =>
    cli.run("apply", { id, accept: names(accept), reject: names(reject), reason, allow, untested }),
});

export const undo = command({
  args: ["ID"],
  description: "Restores the exact bytes that `apply` replaced. It refuses if a file has changed since.",
  options: ALLOW,
  run: (cli, [id], { allow }) => cli.run("undo", { id, allow }),
});
