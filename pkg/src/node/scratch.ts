// Temporary folders and child processes that must not outlive this process.
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const pending = new Set<() => void>();

// Newest first, so that a process is killed before its folder is removed.
process.on("exit", () => {
  for (const cleanUp of [...pending].reverse()) cleanUp();
});

/** Returns a function that runs `action` once. If nothing calls it, exit does. */
export function atExit(action: () => void): () => void {
  const cleanUp = () => {
    if (pending.delete(cleanUp)) action();
  };
  pending.add(cleanUp);
  return cleanUp;
}

export async function inScratchFolder<T>(work: (folder: string) => Promise<T>): Promise<T> {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "loadbearing-")));
  const remove = atExit(() => {
    try {
      rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
    } catch {
      // A command can leave files that cannot be removed. That is no reason to lose its result.
    }
  });
  try {
    return await work(folder);
  } finally {
    remove();
  }
}
