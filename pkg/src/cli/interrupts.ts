import { printMessage } from "./terminal.ts";

/** As shells report them. Leaving through `exit` lets temporary folders and children be cleaned up. */
const EXIT_CODES = { SIGHUP: 129, SIGINT: 130, SIGTERM: 143 };

/** While the engine waits on calls, the first Ctrl-C lets them finish. Any other quits at once. */
export class Interrupts {
  requested = false;
  /** Set while there are calls to wait for. */
  announce: ((message: string) => void) | undefined;
  #listening = false;

  /** Until this is called, a signal ends the process even in the middle of a long computation. */
  listen(): void {
    if (this.#listening) return;
    this.#listening = true;
    for (const [signal, code] of Object.entries(EXIT_CODES)) {
      process.on(signal, () => {
        if (signal === "SIGINT" && this.announce && !this.requested) {
          this.requested = true;
          this.announce("Stopping once the calls in flight have finished. Press Ctrl-C again to quit now.");
        } else {
          printMessage("\nStopped. Finished calls are kept.");
          process.exit(code);
        }
      });
    }
  }
}
