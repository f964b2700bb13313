import { createRequire } from "node:module";

/** Standard output of git at `root`, or undefined if git reports a failure. */
export function git(root: string, args: string[]): Uint8Array | undefined {
  // Loaded here because most commands never start a process, and the module slows start-up.
  const { spawnSync }: typeof import("node:child_process") = createRequire(import.meta.url)(
    "node:child_process",
  );
  const result = spawnSync("git", args, {
    cwd: root,
    stdio: ["ignore", "pipe", "ignore"],
    maxBuffer: 2 ** 28,
  });
  if (result.error) throw result.error;
  return result.status === 0 ? result.stdout : undefined;
}
