import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

export async function until(condition) {
  const deadline = Date.now() + 30_000;
  while (!condition()) {
    if (Date.now() > deadline) throw new Error(`Gave up waiting for ${condition}`);
    await sleep(20);
  }
}

/** A process that nothing has reaped yet, as happens in containers, counts as ended. */
export function hasEnded(pid) {
  if (!existsSync("/proc/self")) return spawnSync("ps", ["-p", String(pid)]).status !== 0;
  try {
    return /\) [ZX] /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return true;
  }
}
