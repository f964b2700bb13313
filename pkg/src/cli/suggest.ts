/** " Did you mean ...?" if one of `known` is a slip away from `typed`; else nothing. */
export function suggestion(typed: string, known: Iterable<string>, prefix = ""): string {
  const [nearest] = [...known]
    .map((name) => ({ name, edits: distance(typed, name) }))
    .filter(({ edits }) => edits <= Math.min(2, typed.length / 2))
    .sort((a, b) => a.edits - b.edits);
  return nearest ? ` Did you mean ${prefix}${nearest.name}?` : "";
}

function distance(a: string, b: string): number {
  let row = Array.from({ length: b.length + 1 }, (_, index) => index);
  for (const [i, left] of [...a].entries()) {
    const above = row;
    row = [i + 1];
    for (const [j, right] of [...b].entries()) {
      row.push(
        Math.min((above[j] ?? 0) + Number(left !== right), (above[j + 1] ?? 0) + 1, (row[j] ?? 0) + 1),
      );
    }
  }
  return row.at(-1) ?? 0;
}
