import { type ChildProcess, spawn, spawnSync } from "node:child_process";
import type { Readable } from "node:stream";
import type { ProcessOutput, ProcessRequest } from "../engine/host.ts";
import { atExit, inScratchFolder } from "./scratch.ts";
import { childEnvironment, Workspace } from "./workspace.ts";

/** Above the engine's limit on a reply, so that the engine is the one to refuse it. */
const OUTPUT_BYTES = 9 * 2 ** 20;
/** How long output may stay open after the command has ended, held by a process that left its group. */
const DRAIN_MS = 1000;

/** Runs the user's command in an empty folder, or in a throwaway copy of the project at `root`. */
export function runCommand(
  root: string,
  request: ProcessRequest,
  signal: AbortSignal,
): Promise<ProcessOutput> {
  return inScratchFolder(async (folder) => {
    const workspace = request.workspace && (await Workspace.create(root, folder, request.workspace));
    signal.throwIfAborted();
    const output = await execute(request, workspace?.folder ?? folder, signal);
    return { ...output, diff: (await workspace?.diff()) ?? "" };
  });
}

function execute(
  request: ProcessRequest,
  cwd: string,
  signal: AbortSignal,
): Promise<Omit<ProcessOutput, "diff">> {
  // In a group of its own, the command misses the terminal's Ctrl-C and can be killed with its children.
  const detached = process.platform !== "win32";
  const child = spawn(request.command, { cwd, shell: true, detached, env: childEnvironment(cwd) });
  const kill = atExit(() => killGroup(child));
  const stdout = collect(child.stdout, kill);
  const stderr = collect(child.stderr, () => {});
  let timedOut = false;
  const timeOut = () => {
    timedOut = true;
    kill();
  };
  let timer = setTimeout(timeOut, Math.min(request.timeout_ms, 2 ** 31 - 1));
  signal.addEventListener("abort", kill);
  // A command need not read its input.
  child.stdin.on("error", () => {}).end(request.stdin);
  child.on("exit", () => {
    kill();
    clearTimeout(timer);
    timer = setTimeout(() => {
      child.stdout.destroy();
      child.stderr.destroy();
    }, DRAIN_MS);
  });
  return new Promise<Omit<ProcessOutput, "diff">>((resolve, reject) => {
    child.on("error", reject);
    child.on("close", (status) =>
      resolve({ status, timed_out: timedOut, stdout: stdout(), stderr: stderr() }),
    );
  }).finally(() => clearTimeout(timer));
}

function collect(stream: Readable, onOverflow: () => void): () => string {
  const chunks: Buffer[] = [];
  let bytes = 0;
  stream.on("data", (chunk: Buffer) => {
    if (bytes > OUTPUT_BYTES) return onOverflow();
    chunks.push(chunk);
    bytes += chunk.length;
  });
  return () => Buffer.concat(chunks).toString();
}

function killGroup({ pid }: ChildProcess): void {
  if (pid === undefined) return;
  try {
    if (process.platform === "win32") spawnSync("taskkill", ["/pid", String(pid), "/t", "/f"]);
    else process.kill(-pid, "SIGKILL");
  } catch {
    // The whole group has ended already.
  }
}
