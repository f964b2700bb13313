import { createGlue, type Glue } from "#glue";
import { platform } from "#platform";
import { describe, LoadbearingError } from "./error.ts";

/** WebAssembly memory never shrinks, so an instance that has grown past this is let go. */
const REUSE_BYTES = 128 * 2 ** 20;

let compiled: Promise<WebAssembly.Module> | undefined;
let spare: Instance | undefined;

function compile(): Promise<WebAssembly.Module> {
  compiled ??= platform.compile().catch((cause) => {
    compiled = undefined;
    const message = `loadbearing.wasm could not be loaded: ${describe(cause)}. It belongs beside the package's script.`;
    throw new LoadbearingError("storage", "engine-missing", message, { cause });
  });
  return compiled;
}

/** One copy of the engine. It has one user at a time, so a trap never harms another call. */
export class Instance {
  readonly #glue = createGlue((message) => {
    this.#panic = message;
  });
  #memory: WebAssembly.Memory | undefined;
  #panic: string | undefined;
  #trap: LoadbearingError | undefined;

  static async take(): Promise<Instance> {
    const module = await compile();
    const instance = spare ?? new Instance();
    spare = undefined;
    instance.#memory ??= (await platform.instantiate(instance.#glue, module)).memory;
    return instance;
  }

  get trapped(): boolean {
    return this.#trap !== undefined;
  }

  /** Runs code that enters the engine. After a trap its memory cannot be trusted, so nothing enters again. */
  enter<T>(action: (glue: Glue) => T): T {
    if (this.#trap) throw this.#trap;
    try {
      return action(this.#glue);
    } catch (cause) {
      const message = `The engine stopped (${this.#panic ?? describe(cause)}). This is a bug in loadbearing; please report it with the input.`;
      this.#trap = new LoadbearingError("internal", "trap", message, { cause });
      throw this.#trap;
    }
  }

  giveBack(): void {
    if (!this.#trap && (this.#memory?.buffer.byteLength ?? 0) <= REUSE_BYTES) spare = this;
  }
}
