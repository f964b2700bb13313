import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import type { Ignore } from "ignore";
import { ifPresent, isWithin } from "./paths.ts";

const NEVER_ENTERED = new Set([".git", ".loadbearing", "node_modules"]);

/** The patterns of one ignore file, and the folder that they are relative to. */
interface Rules {
  folder: string;
  patterns: Ignore;
}

export interface Walk {
  wanted(name: string): boolean;
  unreadable(folder: string, fault: unknown): void;
}

/**
 * The wanted files under `start`, sorted, without those that git ignores. Links to folders are not
 * followed: they can loop, and what they lead to is usually found under its own name.
 */
export async function walk(root: string, start: string, { wanted, unreadable }: Walk): Promise<string[]> {
  const { default: ignore } = await import("ignore");
  const read = (folder: string, name = ".gitignore"): Rules[] => {
    const text = ifPresent(() => readFileSync(join(folder, name), "utf8"));
    return text
      ? [{ folder, patterns: ignore({ ignorecase: false, allowRelativePaths: true }).add(text) }]
      : [];
  };
  const found: string[] = [];
  const visit = (folder: string, above: Rules[]) => {
    const entries = readdirSync(folder, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1));
    const hasRules = entries.some((entry) => entry.name === ".gitignore" && entry.isFile());
    const rules = hasRules ? [...read(folder), ...above] : above;
    for (const entry of entries.filter((entry) => !entry.isDirectory() && wanted(entry.name))) {
      const path = join(folder, entry.name);
      if (!isIgnored(rules, path, "")) found.push(path);
    }
    for (const entry of entries.filter((entry) => entry.isDirectory() && !NEVER_ENTERED.has(entry.name))) {
      const path = join(folder, entry.name);
      if (!isIgnored(rules, path, "/")) enter(path, rules);
    }
  };
  const enter = (folder: string, rules: Rules[]) => {
    try {
      visit(folder, rules);
    } catch (fault) {
      unreadable(folder, fault);
    }
  };

  const above: Rules[] = [];
  if (isWithin(root, start)) {
    for (let folder = start; folder !== root; folder = dirname(folder)) above.push(...read(dirname(folder)));
    above.push(...read(root, ".git/info/exclude"));
  }
  // A folder that the user names is walked even if it is ignored.
  enter(start, start !== root && isIgnored(above, start, "/") ? [] : above);
  return found;
}

/** `rules` come nearest first, and the nearest with an opinion decides. */
function isIgnored(rules: Rules[], path: string, suffix: string): boolean {
  for (const { folder, patterns } of rules) {
    const { ignored, unignored } = patterns.test(relative(folder, path).split(sep).join("/") + suffix);
    if (ignored || unignored) return ignored;
  }
  return false;
}
