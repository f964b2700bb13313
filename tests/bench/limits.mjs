// Peak memory of the whole process on input at the limits, and the time to refuse input past them.
import assert from "node:assert/strict";
import { truncateSync } from "node:fs";
import { startEndpoint } from "../support/endpoint.mjs";
import { CASES, DOCUMENT, scriptedModel } from "../support/model.mjs";

const MIB = 2 ** 20;
const GIGABYTE = 1000;
const fill = (unit, head = "") => head + unit.repeat(Math.floor((4 * MIB - head.length) / unit.length));

const DOCUMENTS = {
  prose: fill(DOCUMENT),
  "one finding after another": fill("Don't guess. "),
  "one-word list items": fill("- a\n"),
  headings: fill("# a\n"),
  "one table": fill("|a|b|\n", "|a|b|\n|-|-|\n"),
  "unclosed brackets": fill("["),
  "quotes nested 199 deep": fill(`${">".repeat(199)} a\n\n`),
};

function manyCases(count) {
  const cases = Array.from({ length: count }, (_, index) => {
    const like = CASES.cases[index % 4];
    return { ...like, id: `T${index + 1}`, input: `${like.input} Lot ${index + 1}.` };
  });
  return JSON.stringify({ cases, user_confirmed: true });
}

export default async function (bench) {
  const where = bench.project();
  const memory = (work, { megabytes, ms }) =>
    bench.row({
      work,
      value: megabytes,
      unit: "MB",
      against: `in ${(ms / 1000).toFixed(1)} s`,
      atMost: GIGABYTE,
    });

  for (const [shape, text] of Object.entries(DOCUMENTS)) {
    where.write("AGENTS.md", text);
    memory(
      `\`check --json\` on 4 MiB of ${shape}`,
      await bench.peakAsync(where, ["check", "AGENTS.md", "--json"]),
    );
  }

  const endpoint = await startEndpoint({ reply: scriptedModel() });
  bench.after(() => endpoint.close());
  where.write("AGENTS.md", DOCUMENT);
  where.write("cases.json", manyCases(500));
  const distill = ["distill", "AGENTS.md", "--cases", "cases.json", ...endpoint.flags()];
  memory("`distill` on 500 cases", await bench.peakAsync(where, distill));

  const padded =
    (bytes) =>
    (...call) =>
      `${" ".repeat(bytes)}${scriptedModel()(...call)}`;
  const cases = ["cases", "AGENTS.md", "--replace", "--fresh", ...endpoint.flags()];
  endpoint.reply = padded(7 * MIB);
  memory("`cases` with a reply of 7 MiB", await bench.peakAsync(where, cases));

  const refused = async (what, args, limit) => {
    const { ms, stderr } = await bench.peakAsync(where, args, { codes: [1] });
    assert.match(stderr, limit);
    bench.row({ work: `Refusing ${what}, whole process`, value: ms });
  };
  endpoint.reply = padded(9 * MIB);
  await refused("a reply of 9 MiB", cases, /8 MiB/);
  where.write("cases.json", manyCases(501));
  await refused("501 cases", distill, /500/);
  where.write("AGENTS.md", fill(">"));
  await refused("4 MiB of nesting", ["check", "AGENTS.md"], /200/);
  truncateSync(where.path("AGENTS.md"), 1024 * MIB);
  await refused("a document of 1 GiB", ["check", "AGENTS.md"], /4 MiB/);
}
