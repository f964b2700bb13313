// Runner calls of `map` against removing one block at a time. The model is scripted, so these are
// counts of the search itself, on files where every rule that a case reaches is load-bearing.
import { gatedProject, STORED_CASES } from "../support/gated.mjs";

const TYPES = ["happy", "edge", "adversarial", "composition"];

/** One case for each section, which has `rules` rules and half as many paragraphs. */
function files(sections, rules) {
  const titles = Array.from({ length: sections }, (_, index) => `Shed ${index + 10}`);
  const numbered = (count, line) => Array.from({ length: count }, (_, index) => line(index + 10)).join("");
  const section = (title) =>
    `## ${title}\n\n${numbered(rules, (n) => `- Check crate ${n} of ${title}.\n`)}\n` +
    numbered(rules / 2, (n) => `Beam ${n} of ${title} is oak.\n\n`);
  const cases = titles.map((title, index) => ({
    id: `T${index + 1}`,
    type: TYPES[index % 4],
    input: `Help with ${title}.`,
    exercises_sections: [title],
  }));
  return { "AGENTS.md": titles.map(section).join(""), [STORED_CASES]: JSON.stringify({ cases }) };
}

export default async function (bench) {
  for (const [sections, rules] of [
    [5, 4],
    [6, 8],
    [12, 12],
  ]) {
    const here = await gatedProject(bench, { files: files(sections, rules) });
    const { map } = (await here.ask(["map", "AGENTS.md", "--json"])).json.report;
    bench.row({
      work: `map, ${map.exhaustive_calls / sections} blocks and ${sections} cases`,
      value: here.endpoint.calls("runner"),
      unit: "runner calls",
      against: "blocks × cases",
      baseline: map.exhaustive_calls,
      atMost: 0.25,
    });
  }
}
