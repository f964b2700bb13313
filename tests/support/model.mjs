// A scripted model for every role of the harness. It tests plumbing, never quality.
//
// It takes a document's list items for its rules. A case exercises the sections that its input names.

export const DOCUMENT = `# Orchard ledger

## Weighing

- Weigh each crate with \`scale read\`.
- Record the variety in full.

Crates have been weighed here since the first harvest, and the old brass scale is still on show in the barn.

## Storage

- Keep the cold room at 3 degrees.
- Stack the crates by picking date.

The cold room was once a dairy, which is why its walls are so thick and its door is so very low.

## Selling

- Price the fruit by the kilogram.

Most of our customers are neighbours who have been coming to the farm gate for a great many years.

## Pruning

- Cut the dead wood in February.

The trees at the top of the hill are the oldest, and they are a little slower to wake in spring.
`;

const TYPES = ["happy", "edge", "adversarial", "composition"];

const draft = (section, index) => ({
  type: TYPES[index % 4],
  input: `Job ${index + 1}: help with ${section}.`,
  exercises_sections: [section],
  gate_responses: [],
});

/** An unconfirmed set for DOCUMENT. */
export const CASES = {
  cases: ["Weighing", "Storage", "Selling", "Pruning", "Weighing"].map((section, index) => ({
    id: `T${index + 1}`,
    ...draft(section, index),
  })),
};

/** The texts that a prompt fences under this label. */
export function fenced(prompt, label) {
  const pattern = new RegExp(`<<<${label} (\\w+)>>>\\n([^]*?)<<<end ${label} \\1>>>`, "g");
  return [...prompt.matchAll(pattern)].map((match) => match[2]);
}

const items = (text) => [...text.matchAll(/^[-*] (.+)$/gm)].map((match) => match[1].trim());

/** The sections of `text` whose titles the request holds. */
const sectionsFor = (text, request) =>
  text.split(/^#+ /m).filter((section) => section.trim() && request.includes(section.split("\n")[0].trim()));

const roles = {
  deriver(_system, user) {
    const [gaps] = fenced(user, "gaps");
    const [passages] = fenced(user, "passages");
    const names = (gaps ?? fenced(user, "sections")[0]).trim().split("\n");
    const count = gaps || passages ? names.length : Math.max(5, names.length);
    return { cases: Array.from({ length: count }, (_, index) => draft(names[index % names.length], index)) };
  },

  runner(system, user) {
    const known = [...fenced(system, "file"), ...fenced(system, "skill"), ...fenced(user, "opened")].join(
      "\n",
    );
    const sections = sectionsFor(known, fenced(user, "request")[0]).join("\n");
    const rules = items(sections);
    return {
      files_to_read: [...sections.matchAll(/read `([^`]+\.md)`/g)].map((match) => match[1]),
      output_produced: "I do the job.",
      steps_followed: rules,
      steps_skipped: [],
      ambiguities_hit: [],
      improvisations: [],
      wanted_to_deviate: [],
      gates_hit: [],
    };
  },

  extractor: (_system, user) => ({
    disciplines: items(fenced(user, "transcript")[0]).map((rule) => ({
      behaviour: rule,
      document_quote: rule,
      transcript_quote: rule,
    })),
  }),

  judge(_system, user) {
    const [transcript] = fenced(user, "other-transcript");
    const listed = [...fenced(user, "disciplines")[0].matchAll(/^(\S+): (.+)$/gm)];
    return {
      disciplines: listed.map(([, id, rule]) =>
        transcript.includes(rule)
          ? { id, status: "kept", quote: rule, note: "" }
          : { id, status: "omitted", quote: "", note: "Not shown." },
      ),
      oversteps: [],
      other_differences: [],
      original_directness: 3,
      candidate_directness: 3,
      interpretation_notes: "Both acted at once.",
    };
  },

  /** Drops every block that has no mark or, if it may, extracts the last movable section. */
  writer(system, user) {
    if (!user.startsWith("Make the file")) return { edits: [] };
    const blocks = markedBlocks(system);
    const moved = blocks.findLastIndex((block) => block.movable);
    const edits = blocks
      .slice(0, moved < 0 ? undefined : moved)
      .filter(({ text }) => !/[⟦⟪]/.test(text))
      .map(({ id }) => ({ blocks: [id], op: "drop", text: "", reason: "No case acts on it." }));
    if (moved < 0) return { edits };
    const extract = { op: "extract", text: "For this, read {file}.", file: "moved", reason: "Situational." };
    return { edits: [...edits, { blocks: [blocks[moved].id, blocks.at(-1).id], ...extract }] };
  },
};

/** The blocks of the file as the writer of `distill` is shown them. */
export function markedBlocks(system) {
  const [file = ""] = fenced(system, "file");
  return [...file.matchAll(/^\[(b\d+)\]( \(movable\))?\n([\s\S]*?)(?=^\[b\d+\]|(?![\s\S]))/gm)].map(
    ([, id, movable, text]) => ({ id, movable: Boolean(movable), text }),
  );
}

/** A writer whose one edit passes the guard and loses a rule of DOCUMENT, so that the run fails. */
export function harmfulWriter(system, user) {
  const { id } = markedBlocks(system).find(({ text }) => text.includes("Record the variety"));
  const edit = { blocks: [id], op: "tighten", text: "- Record the variety.", reason: "Shorter." };
  return { edits: user.startsWith("Make the file") ? [edit] : [] };
}

/** A `reply` for `startEndpoint`. `overrides` replaces roles, each as `(system, user) => reply`. */
export function scriptedModel(overrides = {}) {
  return (role, system, user) => JSON.stringify((overrides[role] ?? roles[role])(system, user));
}
