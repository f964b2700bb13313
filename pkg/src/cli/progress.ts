import type { CellState, ProgressEvent } from "#types";
import { printable, printMessage, writeRaw } from "./terminal.ts";

const REDRAW_MS = 250;
/** A log gets a sign of life this often. */
const HEARTBEAT_MS = 30_000;
const CLEAR_LINE = "\r\u001b[2K";
const MARKS: Record<CellState, string> = {
  running: "·",
  judging: "?",
  rechecking: "?",
  captured: "+",
  equivalent: "=",
  diverged: "~",
  regressed: "!",
};

/** Progress on stderr: lines that stay, and on a terminal one live line below them. */
export class ProgressView {
  readonly #live = process.stderr.isTTY === true && process.env.TERM !== "dumb";
  readonly #started = Date.now();
  readonly #timer = setInterval(() => this.#tick(), this.#live ? REDRAW_MS : HEARTBEAT_MS).unref();
  readonly #cells = new Map<string, CellState>();
  #round: number | undefined;
  #calls = "";

  show(event: ProgressEvent): void {
    switch (event.type) {
      case "calls": {
        const replayed = event.replayed > 0 ? `, ${event.replayed} replayed` : "";
        this.#calls = `${event.made} calls${replayed}, ${event.in_flight} in flight, ${event.tokens} tokens`;
        break;
      }
      case "cell":
        if (event.round !== this.#round) this.#cells.clear();
        this.#round = event.round;
        this.#cells.set(event.case_id, event.state);
        break;
      case "stage":
        this.#cells.clear();
        this.say(event.label);
        break;
      case "warning":
        this.say(`warning: ${event.message}`);
        break;
      default:
        this.say(event.message);
    }
  }

  say(message: string): void {
    if (this.#live) writeRaw(2, CLEAR_LINE);
    printMessage(message);
  }

  close(): void {
    clearInterval(this.#timer);
    if (this.#live) writeRaw(2, CLEAR_LINE);
  }

  #tick(): void {
    const seconds = Math.floor((Date.now() - this.#started) / 1000);
    const clock = `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
    const marks = [...this.#cells.values()].map((state) => MARKS[state]).join("");
    const status = [clock, this.#calls, marks && `[${marks}]`].filter(Boolean).join("  ");
    if (!this.#live) printMessage(status);
    else writeRaw(2, CLEAR_LINE + printable(status).slice(0, (process.stderr.columns || 80) - 1));
  }
}
