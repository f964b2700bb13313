// Texts for a person at a terminal: wrapped, and side by side where there is room.

const GUTTER = " │ ";
const NARROWEST_PAIR = 70;

const terminalWidth = () => Math.min(process.stderr.columns || 80, 160);

/** Columns on a terminal: two for CJK and emoji, none for a combining mark. */
function width(text: string): number {
  const wide = /[\u1100-\u115f\u2e80-\ua4cf\uac00-\ud7a3\uf900-\ufaff\uff00-\uff60\p{Emoji_Presentation}]/gu;
  return [...text.replace(/\p{M}/gu, "").replace(wide, "..")].length;
}

function wrap(text: string, columns: number): string[] {
  const lines: string[] = [];
  for (const source of text.replaceAll("\t", "  ").split("\n")) {
    let line = "";
    const words = source.split(/(?<= )/).flatMap((word) => (width(word) > columns ? [...word] : word));
    for (const word of words) {
      if (width(line + word.trimEnd()) > columns) {
        lines.push(line.trimEnd());
        line = "";
      }
      line += word;
    }
    lines.push(line.trimEnd());
  }
  return lines;
}

export function indented(text: string, indent: string): string {
  return wrap(text, terminalWidth() - indent.length - 1)
    .map((line) => indent + line)
    .join("\n");
}

export function sideBySide(left: string, right: string): string {
  if (terminalWidth() < NARROWEST_PAIR) return `${indented(left, "")}\n\n${indented(right, "")}`;
  const columns = Math.floor((terminalWidth() - GUTTER.length - 1) / 2);
  const [lefts, rights] = [wrap(left, columns), wrap(right, columns)];
  const row = (_: unknown, index: number) => {
    const line = lefts[index] ?? "";
    return (line + " ".repeat(Math.max(0, columns - width(line))) + GUTTER + (rights[index] ?? "")).trimEnd();
  };
  return Array.from({ length: Math.max(lefts.length, rights.length) }, row).join("\n");
}
