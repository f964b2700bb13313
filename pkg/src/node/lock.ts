// A lock is a folder that holds one file, named for its holder. Renaming a folder into place fails
// while another is there and not empty, and removing a dead holder's file by name can never remove a
// live one's, so two waiters cannot both take over.
import * as fs from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import type { Handle } from "../engine/host.ts";
import { errorCode, ifPresent } from "./paths.ts";

const RETRY_MS = 10;
/** Locks are held for moments. One this old has a holder on another machine, or a reused process id. */
const ABANDONED_MS = 120_000;

export function uniqueName(): string {
  return `${process.pid}-${Math.random().toString(36).slice(2)}`;
}

export function lock(path: string): Handle {
  const id = uniqueName();
  const holder = `${id}@${encodeURIComponent(hostname())}`;
  const claim = `${path}.${id}`;
  fs.mkdirSync(claim, { recursive: true });
  try {
    const deadline = Date.now() + ABANDONED_MS * 1.5;
    while (!tryToTake(claim, holder, path)) {
      if (Date.now() > deadline) throw Object.assign(new Error("the lock is held"), { code: "EBUSY" });
      const holders = ifPresent(() => fs.readdirSync(path)) ?? [];
      for (const name of holders.filter((name) => isGone(path, name))) release(path, name);
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, RETRY_MS);
    }
  } finally {
    fs.rmSync(claim, { recursive: true, force: true });
  }
  return { close: () => release(path, holder) };
}

function tryToTake(claim: string, holder: string, path: string): boolean {
  // Written on each try, so that the file's age is the time for which the lock has been held.
  fs.writeFileSync(join(claim, holder), "held\n");
  try {
    fs.renameSync(claim, path);
    return true;
  } catch (fault) {
    const taken = process.platform === "win32" ? ["EPERM"] : ["ENOTEMPTY", "EEXIST"];
    if (taken.includes(errorCode(fault) ?? "")) return false;
    throw fault;
  }
}

function isGone(path: string, holder: string): boolean {
  const [, pid, host] = holder.match(/^(\d+)-\w*@(.*)$/) ?? [];
  // A cloned repository can put anything at this path. What no holder wrote is never removed.
  if (pid === undefined) throw new Error(`it holds ${holder}, which is not a lock`);
  const since = fs.statSync(join(path, holder), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  if (Date.now() - since > ABANDONED_MS) return true;
  return host === encodeURIComponent(hostname()) && !isRunning(Number(pid));
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (fault) {
    return errorCode(fault) === "EPERM";
  }
}

function release(path: string, holder: string): void {
  fs.rmSync(join(path, holder), { force: true });
  try {
    fs.rmdirSync(path);
  } catch {
    // The next holder is already in.
  }
}
