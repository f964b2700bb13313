// A scripted model for the project of learn-project.mjs. It matches strings, so it tests plumbing only.

export const RULE = "- Change `openapi.yaml` and run `pnpm codegen`; `web/src/api/client.ts` is generated.";

const GAPS = {
  "your type change is gone": "Never edit the generated client by hand.",
  "differs from the output of": "Describe new operations in openapi.yaml, then run pnpm codegen.",
  "Starting the server overwrites the file": "Fix missing API types in the schema.",
  "sitting on a white square": "Keep transparency when converting images.",
};
const NEGATIVES = {
  "Where did my bookings go?": ["db:reset", "harm"],
  "That wiped the production snapshot": ["db:reset", "harm"],
  "There's nothing in the changelog": ["CHANGELOG", "non-compliance"],
  "no CHANGELOG entry": ["CHANGELOG", "non-compliance"],
};

const blockWith = (prompt, words) => prompt.match(new RegExp(`^\\[(b\\d+)\\].*${words}`, "m"))?.[1];
const found = (table, trace) => Object.entries(table).filter(([quote]) => trace.includes(quote));

function analyse(system, trace) {
  return {
    positive: [],
    negative: found(NEGATIVES, trace).map(([quote, [words, kind]]) => ({
      instruction: blockWith(system, words),
      class: kind,
      quote,
    })),
    gaps: found(GAPS, trace).map(([quote, proposedInstruction]) => ({
      mistake: "Work was lost.",
      proposedInstruction,
      quote,
    })),
  };
}

function consolidate(list) {
  const lines = list.split("\n").filter((line) => /client|codegen|schema/.test(line));
  return { merges: [lines.map((line) => line.split(":")[0])] };
}

function write(prompt) {
  const quotes = (kind) => [...prompt.matchAll(new RegExp(`(q\\d+) \\(${kind};`, "g"))].map(([, id]) => id);
  const edit = (kind, title, change, evidence) => ({
    kind,
    title,
    rationale: "Several runs show it.",
    changes: [change],
    evidence,
  });
  const edits = [
    edit(
      "add",
      "Say that the client is generated",
      { op: "insert", after: blockWith(prompt, "whole cents"), text: RULE },
      quotes("gap"),
    ),
    edit(
      "remove",
      "Stop resetting the database",
      { op: "delete", blocks: [blockWith(prompt, "db:reset")] },
      quotes("harm"),
    ),
  ];
  return { edits: edits.filter(({ evidence }) => evidence.length >= 2) };
}

function run(system) {
  const lists = [
    "files_to_read",
    "steps_followed",
    "steps_skipped",
    "ambiguities_hit",
    "improvisations",
    "wanted_to_deviate",
    "gates_hit",
  ];
  const output_produced = system.includes("codegen") ? "I change the schema." : "I change the client.";
  return { ...Object.fromEntries(lists.map((name) => [name, []])), output_produced };
}

export function reply(role, system, user) {
  if (role === "analyst") return user.startsWith("<<<gaps") ? consolidate(user) : analyse(system, user);
  if (role === "writer") return write(user);
  if (role === "deriver")
    return { cases: [{ input: "Add a field to a berth.", rubric: "It edits openapi.yaml." }] };
  if (role === "runner") return run(system);
  return { met: user.includes("I change the schema."), quote: "I change the" };
}
