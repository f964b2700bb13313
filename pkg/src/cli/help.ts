import { COMMON_OPTIONS } from "./arguments.ts";
import type { AnyCommand, Group, Option } from "./command.ts";
import { registry, TOPICS } from "./registry.ts";

const WIDTH = 100;
const VALUE_NAMES = { boolean: "", string: "TEXT", path: "FILE", integer: "N", number: "N" };

function wrap(text: string, indent = 0): string {
  const line = new RegExp(`(?![^\\n]{1,${WIDTH - indent}}$)([^\\n]{1,${WIDTH - indent}}) `, "gm");
  return text.replace(line, "$1\n").replaceAll("\n", `\n${" ".repeat(indent)}`);
}

function table(
  title: string,
  rows: [string, string][],
  width = Math.max(...rows.map(([left]) => left.length)),
) {
  const lines = rows.map(([left, right]) => `  ${left.padEnd(width)}  ${wrap(right, width + 4)}`.trimEnd());
  return rows.length > 0 ? `${title}:\n${lines.join("\n")}` : "";
}

function page(...parts: (string | undefined)[]): string {
  return parts.filter(Boolean).join("\n\n");
}

export function overview(): string {
  const entries = Object.entries(registry);
  const topics = Object.entries(TOPICS).map(([topic, title]) => {
    const listed = entries.filter(([, entry]) => entry.topic === topic);
    return table(
      title,
      listed.map(([name, { summary }]) => [name, summary]),
      10,
    );
  });
  return page(
    "loadbearing finds out which lines of an agent instruction file matter.",
    "Usage: loadbearing COMMAND [options]",
    ...topics,
    "Start with `loadbearing check` or `loadbearing demo`; neither needs a model.\n" +
      "`loadbearing COMMAND --help` lists a command's options, and `--version` prints the version.\n" +
      "Exit codes: 0 done, 1 error, 2 usage, 3 a gate said no.",
  );
}

function optionRow([name, option]: [string, Option]): [string, string] {
  const value = option.value ?? option.choices?.join("|") ?? VALUE_NAMES[option.type];
  return [`${option.short ? `-${option.short}, ` : ""}--${name} ${value}`.trimEnd(), option.help];
}

export function commandHelp(name: string, summary: string | undefined, command: AnyCommand): string {
  return page(
    summary,
    ["Usage: loadbearing", name, ...(command.args ?? []), "[options]"].join(" "),
    command.description && wrap(command.description),
    table("Options", Object.entries<Option>({ ...command.options, ...COMMON_OPTIONS }).map(optionRow)),
    command.examples && `Examples:\n${command.examples.map((example) => `  ${example}`).join("\n")}`,
  );
}

export function groupHelp(name: string, summary: string, group: Group): string {
  const rows = Object.entries(group.subcommands).map(
    ([sub, { args = [], description = "" }]): [string, string] => [
      [sub, ...args].join(" "),
      description.split(/(?<=\.)\s/)[0] ?? "",
    ],
  );
  return page(
    summary,
    `Usage: loadbearing ${name} SUBCOMMAND [options]`,
    table("Subcommands", rows),
    `\`loadbearing ${name} SUBCOMMAND --help\` lists a subcommand's options.`,
  );
}
