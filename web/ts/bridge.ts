// Everything that `web/src/bridge.rs` imports.

import { storeName } from "./browser.ts";
import { Project, type SaveState } from "./project.ts";
import { takeTranscripts } from "./transcripts.ts";

export * from "./browser.ts";
export { Editor } from "./editor.ts";

const project = new Project(storeName);
await project.load();

export const projectPaths = () => project.paths();
export const projectRead = (path: string) => project.read(path);
export const projectWrite = (path: string, bytes: Uint8Array) => project.write(path, bytes);
export const projectRemove = (path: string) => project.remove(path);

export const addTranscripts = (event: Event, folder: string) =>
  takeTranscripts(event, (path, bytes) => project.write(folder + path, bytes));

export function projectListen(
  changed: () => void,
  saveState: (state: SaveState) => void,
  conflict: (path: string, copy: string) => void,
): void {
  project.listen({ changed, saveState, conflict });
}

/** Rejects with the JSON of a core `Error`. */
export async function runCommand(
  name: string,
  request: string,
  progress: (event: string) => void,
  cancelled: () => boolean,
  signal: AbortSignal | undefined,
): Promise<string> {
  try {
    const { run } = await import("./engine.ts");
    return await run(
      project,
      { progress: (event) => progress(JSON.stringify(event)), cancelled, signal },
      name,
      request,
    );
  } catch (fault) {
    const { kind, code, message } = fault as { kind?: string; code?: string; message?: string };
    if (kind && kind !== "internal") throw JSON.stringify({ kind, code, message });
    const advice = kind ? message : `The engine could not be loaded (${message}). Reload the page.`;
    throw JSON.stringify({ kind: "storage", code: "engine", message: advice });
  }
}
