import { CASES_PATH, casesFile } from "./cases.ts";
import { type DistillOptions, type TestedText, testedText } from "./distill.ts";
import { DEFAULT_PATH, withModel } from "./project.ts";

export interface ClarifyOptions extends Omit<DistillOptions, "rounds" | "target" | "extract"> {
  /** What the vague words on each line mean. An earlier run's `report.questions` names the lines. */
  answers?: Record<number, string>;
}

/** Rewrites unclear sentences, and returns the text only if behaviour holds and directness rises. */
export async function clarify(text: string, options: ClarifyOptions): Promise<TestedText> {
  const file = options?.path ?? DEFAULT_PATH;
  return withModel(
    options,
    ["cases", "path", "files", "answers", "rigor", "client"],
    () => ({ ...options.files, [file]: text, ...casesFile(options.cases) }),
    async (session, model) => {
      const { answers, rigor, client } = options;
      const request = { file, cases: CASES_PATH, model, answers, rigor, client };
      return testedText(session, (await session.call("clarify", request)).value);
    },
  );
}
