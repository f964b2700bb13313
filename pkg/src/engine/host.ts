// What a platform supplies to the engine. It mirrors the traits in `core/src/host`.
import type { Glue } from "#glue";
import type { ProgressEvent } from "#types";

export interface Handle {
  close(): void;
}

/** Methods throw Node's system errors; the engine words them. */
export interface Files {
  read(path: string): Uint8Array | undefined;
  open(path: string): Handle & { fill(buffer: Uint8Array): number };
  write(path: string, bytes: Uint8Array): void;
  append(path: string, bytes: Uint8Array): void;
  remove(path: string): void;
  list(folder: string): { name: string; is_dir: boolean }[];
  stat(path: string): { is_dir: boolean; bytes: number; modified_ms: number } | undefined;
  resolve(path: string): string;
  lock(path: string): Handle;
}

export interface HttpRequest {
  url: string;
  headers: [string, string][];
  body: string;
}

export interface ProcessRequest {
  command: string;
  stdin: string;
  timeout_ms: number;
  workspace: [path: string, text: string | null][] | null;
}

export interface ProcessOutput {
  status: number | null;
  timed_out: boolean;
  stdout: string;
  stderr: string;
  diff: string;
}

export interface CallbackRequest {
  role: string;
  system: string;
  user: string;
  schema: string;
}

/** Each `signal` fires when the engine no longer wants the result. */
export interface Host {
  /** Replaces the platform's own. */
  post?: Platform["post"];
  run?(request: ProcessRequest, signal: AbortSignal): Promise<ProcessOutput>;
  complete?(request: CallbackRequest, signal: AbortSignal): Promise<string>;
  git?(args: string[]): Uint8Array | undefined;
  progress?(event: ProgressEvent): void;
  /** The command has begun to wait for the host. */
  waiting?(): void;
  /** Once true, calls in flight finish and no more start. */
  cancelled?(): boolean;
  /** Ends the command at once, abandoning calls in flight. */
  signal?: AbortSignal;
}

export interface Platform {
  compile(): Promise<WebAssembly.Module>;
  instantiate(glue: Glue, module: WebAssembly.Module): Promise<{ memory: WebAssembly.Memory }>;
  /** Does not follow redirects. */
  post(request: HttpRequest, signal: AbortSignal): Promise<Response>;
  cors: boolean;
}
