import { basename, dirname, join, resolve } from "node:path";
import { cancelledError } from "../engine/error.ts";
import type { Files, Host } from "../engine/host.ts";
import { type CommandName, type Outcome, type Reply, type Request, Session } from "../engine/session.ts";
import { diskFiles } from "../node/files.ts";
import { git } from "../node/git.ts";
import { findRoot, isWithin, projectPath, realPath } from "../node/paths.ts";
import { Interrupts } from "./interrupts.ts";
import { ProgressView } from "./progress.ts";
import { printMessage, printResult } from "./terminal.ts";

/** What a command works with: the project, the engine and the terminal. */
export class Cli {
  readonly cwd = process.cwd();
  /** Where `.loadbearing/` lives, and where project paths start. */
  readonly root: string;
  readonly json: boolean;
  readonly #interrupts = new Interrupts();
  #files: Files;
  #session: Session | undefined;
  #progress: ProgressView | undefined;

  constructor(json: boolean, root?: string) {
    this.json = json;
    this.root = root ?? findRoot(this.cwd);
    this.#files = diskFiles(this.root);
  }

  /** Changes what the engine sees of the disk. Call it before the first command. */
  mount(wrap: (files: Files) => Files): void {
    this.#files = wrap(this.#files);
  }

  /** Whether a person is there to answer questions. */
  get interactive(): boolean {
    return !this.json && process.stdin.isTTY === true && process.stderr.isTTY === true;
  }

  /** A path argument as a project path. The root itself is "". A symlink keeps its own name. */
  path(argument: string): string {
    const path = resolve(this.cwd, argument);
    if (isWithin(this.root, path)) return projectPath(this.root, path);
    // The project may have been named through a linked folder, as /tmp is on macOS.
    const real = realPath(path) === this.root ? this.root : join(realPath(dirname(path)), basename(path));
    return projectPath(this.root, real);
  }

  /** Runs a command of the engine, showing its progress. */
  async call<Name extends CommandName>(name: Name, request: Request<Name>): Promise<Reply<Outcome<Name>>> {
    if (this.#interrupts.requested) throw cancelledError();
    if (!this.#session || this.#session.trapped) {
      this.#session = await Session.open(this.#host(), this.#files);
    }
    try {
      return await this.#session.call(name, request);
    } finally {
      this.#interrupts.announce = undefined;
      this.#progress?.close();
      this.#progress = undefined;
    }
  }

  /** `call`, then `show`. */
  async run<Name extends CommandName>(name: Name, request: Request<Name>): Promise<void> {
    this.show(await this.call(name, request));
  }

  /** Prints a reply as the result, in the form that `--json` selects, and takes its exit code. */
  show(reply: Pick<Reply<unknown>, "json" | "text" | "exitCode">): void {
    printResult(this.json ? reply.json : reply.text);
    process.exitCode = reply.exitCode;
  }

  /** Text on stdout. */
  print(text: string): void {
    printResult(text);
  }

  /** Text on stderr. */
  note(text: string): void {
    printMessage(text);
  }

  #host(): Host {
    return {
      git: (args) => git(this.root, args),
      cancelled: () => this.#interrupts.requested,
      progress: (event) => {
        this.#progress ??= new ProgressView();
        this.#progress.show(event);
      },
      waiting: () => {
        this.#interrupts.listen();
        this.#interrupts.announce ??= (message) => (this.#progress ?? { say: printMessage }).say(message);
      },
      run: async (request, signal) =>
        (await import("../node/process.ts")).runCommand(this.root, request, signal),
    };
  }
}
