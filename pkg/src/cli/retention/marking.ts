// Shows each removed block beside the new text, and asks what became of it.
import type { Marking, RetentionMark, Worksheet, WorksheetBlock, WorksheetPassage } from "#types";
import type { Reply, Sparse } from "../../engine/session.ts";
import type { Cli } from "../cli.ts";
import { ask, choose, confirm } from "../prompts.ts";
import { sideBySide } from "./layout.ts";

export type Marker = (marking: Sparse<Marking>) => Promise<Reply<Worksheet>>;

/** Asks until there is an answer. Enter gives the fallback, if there is one. */
export async function insist(question: string, fallback = ""): Promise<string> {
  for (;;) {
    const answer = (await ask(fallback ? `${question} [${fallback}]:` : `${question}:`)) || fallback;
    if (answer) return answer;
  }
}

export async function markAtTerminal(cli: Cli, marker: Marker, start: Sparse<Marking>): Promise<void> {
  const first = await marker(start);
  if (first.value.blocks.length === 0) return cli.show(first);
  const author =
    start.mapped_by || (await insist("Your name, as the author of the map", first.value.mapped_by));
  await new Interview(cli, marker, author, first).run();
}

class Interview {
  readonly #cli: Cli;
  readonly #marker: Marker;
  readonly #author: string;
  #reply: Reply<Worksheet>;
  readonly #history: RetentionMark[][] = [];
  /** Blocks that are being marked a sentence at a time. */
  readonly #split = new Set<string>();
  readonly #lastReason = { changed: "", dropped: "" };

  constructor(cli: Cli, marker: Marker, author: string, first: Reply<Worksheet>) {
    this.#cli = cli;
    this.#marker = marker;
    this.#author = author;
    this.#reply = first;
  }

  get #blocks(): WorksheetBlock[] {
    return this.#reply.value.blocks;
  }

  get #marks(): RetentionMark[] {
    return this.#blocks.flatMap((block) => block.marks);
  }

  async run(): Promise<void> {
    let going = true;
    while (going) {
      const block = this.#blocks.find((block) => block.unmarked.length > 0);
      going = block?.unmarked[0] !== undefined && (await this.#askAbout(block, block.unmarked[0]));
    }
    const { unmarked, unverified } = this.#reply.value;
    await this.#save(unmarked === 0 && unverified > 0 ? await this.#review() : {});
    this.#cli.note("\n");
    this.#cli.show(this.#reply);
  }

  /** Every answer is saved, so that leaving at any point loses nothing. */
  async #save(change: Sparse<Marking>): Promise<void> {
    this.#reply = await this.#marker({ marks: this.#marks, mapped_by: this.#author, save: true, ...change });
  }

  async #add(added: RetentionMark[], drop_rest?: string): Promise<void> {
    this.#history.push(this.#marks);
    await this.#save({ marks: [...this.#marks, ...added], drop_rest });
  }

  /** False to stop for now. */
  async #askAbout(block: WorksheetBlock, passage: WorksheetPassage): Promise<boolean> {
    const quote = (this.#split.has(block.id) && passage.sentences[0]) || passage.quote;
    this.#show(block, quote);
    const choice = await choose("What became of it?", { k: "kept", c: "changed", d: "dropped", m: "more" });
    const mark = { block: block.id, quote, span: "", reason: "", verified: false };
    if (choice === "d") {
      await this.#add([{ ...mark, choice: "dropped", reason: await this.#reason("dropped") }]);
    } else if (choice !== "m") {
      await this.#carry(block, { ...mark, choice: choice === "k" ? "kept" : "changed" });
    } else {
      return this.#more(block, { ...mark, choice: "dropped" });
    }
    return true;
  }

  async #more(block: WorksheetBlock, mark: RetentionMark): Promise<boolean> {
    const choice = await choose("Or", {
      s: "split into sentences",
      n: "binds nobody",
      h: "drop all under this heading",
      a: "drop all that is left",
      u: "undo",
      q: "quit",
      b: "back",
    });
    if (choice === "s") this.#split.add(block.id);
    if (choice === "u") await this.#save({ marks: this.#history.pop() ?? this.#marks });
    if (choice === "a") await this.#add([], await this.#reason("dropped"));
    if (choice === "n")
      await this.#add([{ ...mark, choice: "non-binding", reason: await insist("Why not") }]);
    if (choice === "h") {
      const reason = await this.#reason("dropped");
      const beside = this.#blocks.filter(({ old }) => place(old) === place(block.old));
      await this.#add(
        beside.flatMap(({ id, unmarked }) =>
          unmarked.map(({ quote }) => ({ ...mark, block: id, quote, reason })),
        ),
      );
    }
    return choice !== "q";
  }

  /** Marks a passage kept or changed, and takes the mark back if the gate would refuse its span. */
  async #carry({ counterparts }: WorksheetBlock, mark: RetentionMark): Promise<void> {
    const question = `Where is it now? ${counterparts.length ? "Give a number, or paste" : "Paste"} the new words`;
    const answer = counterparts.length
      ? await insist(question, "1")
      : await ask(`${question} (Enter: go back):`);
    if (!answer) return;
    const span = counterparts[Number(answer) - 1]?.text ?? answer;
    const reason = mark.choice === "changed" ? await this.#reason("changed") : "";
    const faults = () =>
      this.#reply.value.retention.violations.filter(({ kind }) => kind.startsWith("kept-span"));
    const known = faults().length;
    await this.#add([{ ...mark, span, reason }]);
    const fault = faults().slice(known).at(-1);
    if (!fault) return;
    this.#cli.note(`Not marked. ${fault.message} ${fault.remedy}`);
    await this.#save({ marks: this.#history.pop() });
  }

  async #reason(choice: "changed" | "dropped"): Promise<string> {
    this.#lastReason[choice] = await insist(`Why is it ${choice}`, this.#lastReason[choice]);
    return this.#lastReason[choice];
  }

  #show({ id, old, counterparts, marks }: WorksheetBlock, quote: string): void {
    const position = this.#blocks.findIndex((block) => block.old === old) + 1;
    const offered = counterparts.map(
      ({ line, text, altered }, index) =>
        `[${index + 1}] NEW, line ${line}${altered ? ` (counts as changed: ${altered})` : ""}\n${text}`,
    );
    const partly = marks.length > 0 || this.#split.has(id) ? `\n\nThis part: ${quote}` : "";
    this.#cli.note(`\nBlock ${position} of ${this.#blocks.length}, ${old.kind}: ${place(old)}`);
    const now = offered.join("\n\n") || "NEW\nNothing like it.";
    this.#cli.note(sideBySide(`OLD, line ${old.line}\n${old.text}${partly}`, now));
  }

  async #review(): Promise<Sparse<Marking>> {
    this.#cli.note(
      "\nA second person has to verify what you marked as kept in other words, or as binding nobody.\n" +
        "Without one, those passages count as changed or dropped, and you rule on them at the commit.",
    );
    const choice = await choose("Is there a reviewer?", { n: "no", h: "here now", l: "later" });
    if (choice !== "h") return { rule_on_unverified: choice === "n" };
    const reviewer = await insist("The reviewer's name");
    const marks = this.#marks;
    for (const mark of marks) {
      if (mark.verified || (mark.choice !== "kept" && mark.choice !== "non-binding")) continue;
      const claim = mark.choice === "kept" ? `NEW\n${mark.span}` : `BINDS NOBODY\n${mark.reason}`;
      this.#cli.note(`\n${sideBySide(`OLD\n${mark.quote}`, claim)}`);
      mark.verified = await confirm(`${reviewer}, would an agent act just as before?`);
    }
    return { marks, reviewer, rule_on_unverified: true };
  }
}

const place = ({ heading_path }: { heading_path: string[] }) => heading_path.join(" > ") || "top of the file";
