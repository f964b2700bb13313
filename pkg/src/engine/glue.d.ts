// What `pkg/wasm` exports, as `scripts/lib/wasm.mjs` wraps it.
import type { Failure } from "#types";
import type { Bridge } from "./bridge.ts";
import type { Files } from "./host.ts";

export interface Project {
  read(path: string): Uint8Array | undefined;
  write(path: string, bytes: Uint8Array): void;
  paths(): string[];
  free(): void;
}

export type Ended = { Ok: { json: string; text: string; exit_code: number } } | { Err: Failure };

export interface Run {
  poll(): Ended | undefined;
  settle(id: number, value: unknown, failure?: string): void;
  free(): void;
}

export interface Glue {
  initSync(options: { module: WebAssembly.Module }): { memory: WebAssembly.Memory };
  default(options: { module_or_path: WebAssembly.Module }): Promise<{ memory: WebAssembly.Memory }>;
  Project: new (files?: Files) => Project;
  Run: new (project: Project, host: Bridge, name: string, request: string) => Run;
}

export function createGlue(recordPanic: (message: string) => void): Glue;
