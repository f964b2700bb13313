// Shows the operator every pair and drop, and takes their ruling in their own words.
import type { MappedCondition, Retention } from "#types";
import type { Request } from "../../engine/session.ts";
import type { Cli } from "../cli.ts";
import { ask } from "../prompts.ts";
import { indented } from "./layout.ts";
import { insist } from "./marking.ts";

export async function commitAtTerminal(cli: Cli, request: Request<"commit">): Promise<void> {
  const rehearse = (ruling = {}) => cli.call("commit", { ...request, ...ruling, dry_run: true });
  const rehearsal = await rehearse();
  const { retention } = rehearsal.value;
  if (retention.violations.some(({ kind }) => kind !== "dropped-id-not-attested")) return cli.show(rehearsal);
  cli.note(account(retention));

  const { awaiting } = retention;
  let accept = request.accept ?? [];
  if (awaiting.length > 0 && accept.length === 0) {
    cli.note(`\nThese await your ruling: ${awaiting.join(" ")}`);
    const answer = await ask('Which do you give up? Type their ids, or "all" (Enter: none):');
    accept = answer.toLowerCase() === "all" ? awaiting : answer.split(/[\s,]+/).filter(Boolean);
    if (awaiting.some((id) => !accept.includes(id))) return cli.show(await rehearse({ accept }));
  }
  const attestor = request.attestor ?? (await insist("Your name"));
  let attestation_text = await insist(
    `Your attestation, in your own words${awaiting.length ? ", naming each id" : ""}`,
  );
  for (;;) {
    const unnamed = (await rehearse({ accept, attestation_text })).value.retention.awaiting;
    const more =
      unnamed.length > 0 && (await ask(`It does not name ${unnamed.join(" ")}. Go on (Enter: stop):`));
    if (!more) break;
    attestation_text += `\n${more}`;
  }
  const reply = await cli.call("commit", { ...request, accept, attestor, attestation_text });
  // The account has just been read, so a commit that passed shows only its last paragraph.
  const text = reply.value.passed ? reply.text.slice(reply.text.lastIndexOf("\n\n") + 1) : reply.text;
  cli.show({ json: reply.json, text, exitCode: reply.exitCode });
}

function account({ conditions, exemptions, added, mapped_by, extracted_by }: Retention): string {
  const entry = (title: string, ...lines: string[]) =>
    `${title}\n${indented(lines.filter(Boolean).join("\n"), "    ")}`;
  const condition = ({ id, disposition, quote, span, reason }: MappedCondition) =>
    entry(`${id} ${disposition}`, quote, span && `now: ${span}`, reason && `why: ${reason}`);
  const kept = conditions.filter(({ disposition }) => disposition === "kept");
  return [
    mapped_by ? `Mapped by ${mapped_by}, reviewed by ${extracted_by}.` : "No block is removed or changed.",
    ...added.map(({ line, text }) => entry(`added at line ${line}`, text)),
    ...exemptions.map(({ quote, reason }) => entry("exempt", quote, `why: ${reason}`)),
    ...kept.map(condition),
    ...conditions.filter(({ disposition }) => disposition !== "kept").map(condition),
  ].join("\n");
}
