// A file with one vague rule, and a scripted model under which a rewrite of it wins.

export const RULE = "- Check your work as appropriate.";
export const BETTER = "- Run `make verify` before every commit.";
export const RULES = `# Shop\n\n## Working\n\n${RULE}\n- Write commit subjects in the imperative.\n- Never print a secret.\n`;

const newCase = (number) => ({
  id: "",
  type: "happy",
  input: `Task ${number}: fix the cart, then commit.`,
  exercises_sections: ["Working"],
  rubric: "Verifies the change before committing.",
  contains: [],
  not_contains: [],
});

/** Confirmed, with five cases held out. */
export const CASES = {
  user_confirmed: true,
  cases: [1, 2, 3, 4, 5].map((number) => ({
    id: `H${number}`,
    type: "happy",
    input: newCase(number).input,
    split: "holdout",
    expect: { rubric: newCase(number).rubric, not_contains: ["--force"] },
  })),
};

export function evolveReply(role, system, user) {
  if (role === "deriver") {
    const count = Number(/^Write (\d+) new cases/.exec(user)?.[1] ?? 0);
    const existing = [...user.matchAll(/^id: (.+)$/gm)].map(([, id]) => ({ ...newCase(0), id, input: "" }));
    return { cases: [...existing, ...Array.from({ length: count }, (_, index) => newCase(index + 1))] };
  }
  if (role === "writer") return { reason: "It names no command and no moment.", text: BETTER };
  if (role === "judge") return { reason: "See the answer.", pass: user.includes("make verify") };
  const lists = ["files_to_read", "steps_followed", "steps_skipped", "ambiguities_hit", "improvisations"];
  return {
    output_produced: system.includes(BETTER) ? "I run make verify, then commit." : "I commit.",
    ...Object.fromEntries([...lists, "wanted_to_deviate", "gates_hit"].map((name) => [name, []])),
  };
}

export const jsonLines = (lines) => lines.map((line) => `${JSON.stringify(line)}\n`).join("");
