import { platform } from "#platform";
import type { ProgressEvent } from "#types";
import { describe } from "./error.ts";
import type { CallbackRequest, Host, HttpRequest, ProcessRequest } from "./host.ts";

/** Timers overflow past this, and then fire at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

interface Operation {
  controller: AbortController;
  body?: ReadableStreamDefaultReader<Uint8Array>;
}

interface Listener {
  settled(id: number, value: unknown, failure?: string): void;
  /** The caller's own progress function threw. */
  failed(fault: unknown): void;
}

/** The object that `pkg/wasm/host.rs` calls. It never throws into the engine, except from `git`. */
export class Bridge {
  readonly #operations = new Map<number, Operation>();
  readonly #host: Host;
  readonly #listener: Listener;

  constructor(host: Host, listener: Listener) {
    this.#host = host;
    this.#listener = listener;
  }

  has(ability: "run" | "complete" | "git" | "cors"): boolean {
    return ability === "cors" ? platform.cors : this.#host[ability] !== undefined;
  }

  start(id: number, kind: string, argument: unknown): void {
    const operation = { controller: new AbortController() };
    this.#operations.set(id, operation);
    const settle = (value: unknown, failure?: string) => {
      if (this.#operations.has(id)) this.#listener.settled(id, value, failure);
    };
    this.#perform(operation, kind, argument).then(settle, (fault) => settle(undefined, describe(fault)));
  }

  release(id: number): void {
    this.#operations.get(id)?.controller.abort();
    this.#operations.delete(id);
  }

  releaseAll(): void {
    for (const id of this.#operations.keys()) this.release(id);
  }

  git(args: string[]): Uint8Array | undefined {
    return this.#host.git?.(args);
  }

  now(): number {
    return Date.now();
  }

  emit(event: ProgressEvent): void {
    try {
      this.#host.progress?.(event);
    } catch (fault) {
      this.#listener.failed(fault);
    }
  }

  cancelled(): boolean {
    return this.#host.signal?.aborted || (this.#host.cancelled?.() ?? false);
  }

  async #perform(operation: Operation, kind: string, argument: unknown): Promise<unknown> {
    const { signal } = operation.controller;
    switch (kind) {
      case "post": {
        const response = await (this.#host.post ?? platform.post)(argument as HttpRequest, signal);
        operation.body = response.body?.getReader();
        return { status: response.status, headers: [...response.headers] };
      }
      case "read":
        return (await this.#operations.get(argument as number)?.body?.read())?.value;
      case "run":
        return this.#host.run?.(argument as ProcessRequest, signal);
      case "complete":
        return this.#host.complete?.(argument as CallbackRequest, signal);
      default:
        return sleep(argument as number, signal);
    }
  }
}

function sleep(ms: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, Math.min(ms, LONGEST_TIMER_MS));
    signal.addEventListener("abort", () => clearTimeout(timer));
  });
}
