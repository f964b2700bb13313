// All output passes through here, so that no file or model can send the terminal a control sequence.
import { writeSync } from "node:fs";
import { errorCode } from "../node/paths.ts";

// biome-ignore lint/suspicious/noControlCharactersInRegex: these are what it must find
const CONTROLS = /[\u0000-\u0008\u000b-\u001f\u007f-\u009f\u202a-\u202e\u2066-\u2069]/g;

const closed = new Set<number>();
const encoder = new TextEncoder();
/** A result can be over 100 MB, so it is encoded a piece at a time and never copied whole. */
const piece = new Uint8Array(2 ** 20);

/** Spells out control characters and bidirectional overrides. The spelling is JSON's, so JSON stays valid. */
export function printable(text: string): string {
  const spell = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return text.replaceAll("\r\n", "\n").replace(CONTROLS, spell);
}

/** Writes our own control sequences too. Synchronous, since the engine can hold the event loop for long. */
export function writeRaw(descriptor: 1 | 2, text: string): void {
  // Only Node's streams convert UTF-8 for a Windows console.
  if (process.platform === "win32")
    return void (descriptor === 1 ? process.stdout : process.stderr).write(text);
  for (let rest = text; rest; ) {
    const { read, written } = encoder.encodeInto(rest, piece);
    writeBytes(descriptor, piece.subarray(0, written));
    rest = rest.slice(read);
  }
}

function writeBytes(descriptor: 1 | 2, bytes: Uint8Array): void {
  for (let written = 0; written < bytes.length && !closed.has(descriptor); ) {
    try {
      written += writeSync(descriptor, bytes, written);
    } catch (fault) {
      // A reader that has left, as `head` does, changes neither the work nor the exit code.
      if (errorCode(fault) === "EAGAIN") Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
      else if (errorCode(fault) === "EPIPE" || descriptor === 2) closed.add(descriptor);
      else throw fault;
    }
  }
}

function writeLine(descriptor: 1 | 2, text: string): void {
  if (!text) return;
  writeRaw(descriptor, printable(text));
  if (!text.endsWith("\n")) writeRaw(descriptor, "\n");
}

export function printResult(text: string): void {
  writeLine(1, text);
}

export function printMessage(text: string): void {
  writeLine(2, text);
}
