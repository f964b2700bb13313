import type { Ended, Project } from "#glue";
import type { Commands } from "#types";
import { Bridge } from "./bridge.ts";
import { cancelledError, LoadbearingError } from "./error.ts";
import type { Files, Host } from "./host.ts";
import { Instance } from "./instance.ts";

export type CommandName = keyof Commands;
export type Outcome<Name extends CommandName> = Commands[Name]["outcome"];

/** Fields of a request have defaults in Rust, at every depth. */
export type Sparse<T> = T extends readonly unknown[]
  ? { [Index in keyof T]: Sparse<T[Index]> }
  : T extends object
    ? { [Key in keyof T]?: Sparse<T[Key]> }
    : T;
export type Request<Name extends CommandName> = Sparse<Commands[Name]["request"]>;

export interface Reply<Value> {
  readonly value: Value;
  /** `value`, serialised. */
  readonly json: string;
  /** What a terminal shows. */
  readonly text: string;
  readonly exitCode: number;
}

/** An engine and a project, for a series of commands. */
export class Session {
  readonly #instance: Instance;
  readonly #project: Project;
  readonly #host: Host;

  /** Without `files`, the project is in memory and starts empty. */
  static async open(host: Host, files?: Files): Promise<Session> {
    return new Session(await Instance.take(), host, files);
  }

  private constructor(instance: Instance, host: Host, files?: Files) {
    this.#instance = instance;
    this.#host = host;
    this.#project = instance.enter((glue) => new glue.Project(files));
  }

  get trapped(): boolean {
    return this.#instance.trapped;
  }

  /** For a project in memory, as are `read` and `paths`. */
  write(path: string, content: string | Uint8Array): void {
    const bytes = typeof content === "string" ? new TextEncoder().encode(content) : content;
    this.#instance.enter(() => this.#project.write(path, bytes));
  }

  read(path: string): Uint8Array | undefined {
    return this.#instance.enter(() => this.#project.read(path));
  }

  readText(path: string): string | undefined {
    const bytes = this.read(path);
    return bytes && new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes);
  }

  paths(): string[] {
    return this.#instance.enter(() => this.#project.paths());
  }

  call<Name extends CommandName>(name: Name, request: Request<Name>): Promise<Reply<Outcome<Name>>> {
    return this.callJson(name, JSON.stringify(request));
  }

  async callJson<Value>(name: string, request: string): Promise<Reply<Value>> {
    const ended = await this.#drive(name, request);
    if ("Err" in ended) throw new LoadbearingError(ended.Err.kind, ended.Err.code, ended.Err.message);
    const { json, text, exit_code: exitCode } = ended.Ok;
    let value: Value | undefined;
    return {
      json,
      text,
      exitCode,
      // Parsed on demand: a command that only prints never needs it.
      get value() {
        value ??= JSON.parse(json) as Value;
        return value;
      },
    };
  }

  close(): void {
    if (!this.trapped) this.#instance.enter(() => this.#project.free());
    this.#instance.giveBack();
  }

  /** Polls the command each time the host finishes something for it. */
  async #drive(name: string, request: string): Promise<Ended> {
    const { signal } = this.#host;
    const settled: [id: number, value: unknown, failure?: string][] = [];
    const faults: unknown[] = [];
    let resume = () => {};
    const wake = () => resume();
    const bridge = new Bridge(this.#host, {
      settled(...result) {
        settled.push(result);
        wake();
      },
      failed: (fault) => faults.push(fault),
    });
    const run = this.#instance.enter((glue) => new glue.Run(this.#project, bridge, name, request));
    signal?.addEventListener("abort", wake);
    try {
      while (!signal?.aborted) {
        const ended = this.#instance.enter(() => {
          for (const result of settled.splice(0)) run.settle(...result);
          return run.poll();
        });
        if (faults.length > 0) throw faults[0];
        if (signal?.aborted) break;
        if (ended) return ended;
        this.#host.waiting?.();
        await new Promise<void>((resolve) => {
          resume = resolve;
        });
      }
      throw cancelledError(signal?.reason);
    } finally {
      signal?.removeEventListener("abort", wake);
      bridge.releaseAll();
      if (!this.trapped) this.#instance.enter(() => run.free());
    }
  }
}
