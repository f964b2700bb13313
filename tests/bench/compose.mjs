// The retention gate on a pair of files and on a pair ten times the size.
import assert from "node:assert/strict";
import { markRetention, retain } from "loadbearing";

/** Of every four rules one is reworded and one is dropped. */
function pair(kilobytes, rulesInSection) {
  let [before, after] = ["", ""];
  for (let n = 0; before.length < kilobytes * 1000; n++) {
    const heading = n % rulesInSection === 0 ? `\n## Area ${n}\n\n` : "";
    const rule = `- Run \`check-${n}\` before you change module ${n}. It must pass, since the release depends on it.\n`;
    before += heading + rule;
    after += heading + [rule, `- Pass \`check-${n}\` before changing module ${n}.\n`, rule, ""][n % 4];
  }
  return [before, after];
}

async function mapped([before, after]) {
  const { blocks } = await markRetention(before, after);
  const reworded = blocks.filter((_, index) => index % 2 === 0);
  const marks = reworded.map(({ id, unmarked: [{ quote }] }) => {
    const span = `Pass ${quote.match(/`.+`/)[0]} before changing`;
    return { block: id, quote, choice: "kept", span, verified: true };
  });
  const marking = { marks, mappedBy: "author", reviewer: "reviewer", dropRest: "CI runs it." };
  const { map, retention } = await markRetention(before, after, marking);
  const ruling = { map, accept: retention.awaiting, attestationText: retention.awaiting.join(" ") };
  return async () => assert.ok((await retain(before, after, ruling)).passed);
}

const unmapped = (texts) => async () => assert.ok(!(await retain(...texts)).passed);

export default async function (bench) {
  const works = [
    ["no map", unmapped, 20],
    ["a full map", mapped, 20],
    ["a full map and one section", mapped, Infinity],
  ];
  for (const [name, prepare, rulesInSection] of works) {
    const [small, large] = [
      await prepare(pair(45, rulesInSection)),
      await prepare(pair(450, rulesInSection)),
    ];
    const times = await bench.time({ small, large }, { runs: 9 });
    const against = { against: "45 KB", baseline: times.small, atMost: 15 };
    bench.row({ work: `\`retain()\` on a 450 KB pair, ${name}`, value: times.large, ...against });
  }
}
