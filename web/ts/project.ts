// The project: files held in memory, where commands can read them at once, and written behind to
// IndexedDB. Memory is the truth for this tab, so a store that fails loses nothing.

import { Database, type StoredFile } from "./database.ts";

export type SaveState = "saved" | "saving" | "full" | "refused";

export interface ProjectListener {
  /** Files were written or removed. Journal entries, which a run makes by the hundred, are not reported. */
  changed(): void;
  saveState(state: SaveState): void;
  /** Another tab had changed `path` too. Its version is now at `copy`. */
  conflict(path: string, copy: string): void;
}

/** What this tab has done to a file since it last saved it. */
type Pending = { kind: "replaced" } | { kind: "appended"; from: number };

const SAVE_DELAY_MS = 150;
const RETRY_DELAY_MS = 3000;
const STATE_FOLDER = ".loadbearing/";
const JOURNAL = `${STATE_FOLDER}journal/`;

function concat(head: Uint8Array, tail: Uint8Array): Uint8Array {
  const whole = new Uint8Array(head.length + tail.length);
  whole.set(head);
  whole.set(tail, head.length);
  return whole;
}

function same(a: Uint8Array | undefined, b: Uint8Array | undefined): boolean {
  if (!a || !b) return a === b;
  return a.length === b.length && a.every((byte, index) => byte === b[index]);
}

function newStamp(): string {
  return crypto.getRandomValues(new Uint32Array(2)).join("-");
}

export class Project {
  private readonly files = new Map<string, Uint8Array>();
  private readonly stamps = new Map<string, string>();
  private readonly pending = new Map<string, Pending>();
  private readonly channel: BroadcastChannel;
  private database: Database | undefined;
  private listener: ProjectListener | undefined;
  private state: SaveState = "saved";
  private timer: number | undefined;
  private changeQueued = false;
  /** Loads and saves take turns, so none sees another half done. */
  private turn = Promise.resolve();

  constructor(private readonly name: string) {
    this.channel = new BroadcastChannel(name);
    this.channel.onmessage = (event: MessageEvent<string[]>) => this.inTurn(() => this.reload(event.data));
    addEventListener("beforeunload", (event) => {
      if (this.state === "saved" || (this.state === "refused" && this.pending.size === 0)) return;
      this.saveNow();
      event.preventDefault();
    });
    document.addEventListener("visibilitychange", () => this.saveNow());
  }

  /** News from another tab can arrive before the store has answered, and waits its turn. */
  load(): Promise<void> {
    this.inTurn(async () => {
      const database = await Database.open(this.name);
      for (const file of await database.all()) this.adopt(file.path, file);
      this.database = database;
    });
    return this.turn;
  }

  listen(listener: ProjectListener): void {
    this.listener = listener;
    listener.saveState(this.state);
  }

  paths(): string[] {
    return [...this.files.keys()].sort();
  }

  read(path: string): Uint8Array | undefined {
    return this.files.get(path);
  }

  write(path: string, bytes: Uint8Array): void {
    if (same(this.files.get(path), bytes)) return;
    // The bytes may be a view of wasm memory, which is about to be reused.
    this.files.set(path, bytes.slice());
    this.touch(path, { kind: "replaced" });
  }

  append(path: string, bytes: Uint8Array): void {
    const head = this.files.get(path) ?? new Uint8Array();
    this.files.set(path, concat(head, bytes));
    this.touch(path, this.pending.get(path) ?? { kind: "appended", from: head.length });
  }

  remove(path: string): void {
    if (this.files.delete(path)) this.touch(path, { kind: "replaced" });
  }

  private touch(path: string, pending: Pending): void {
    // A path outside the project holds a command's input, such as a transcript, and is never stored.
    if (path.startsWith("/")) return;
    this.pending.set(path, pending);
    if (!path.startsWith(JOURNAL)) this.announceChange();
    if (this.state === "saved") this.setState("saving");
    this.saveAfter(SAVE_DELAY_MS);
  }

  /** Listeners call back into wasm, so they are told after the writer has returned. */
  private announceChange(): void {
    if (this.changeQueued) return;
    this.changeQueued = true;
    queueMicrotask(() => {
      this.changeQueued = false;
      this.listener?.changed();
    });
  }

  private setState(state: SaveState): void {
    this.state = state;
    queueMicrotask(() => this.listener?.saveState(this.state));
  }

  private inTurn(work: () => Promise<void>): void {
    this.turn = this.turn.then(work).catch(() => this.setState("refused"));
  }

  private saveAfter(delay: number): void {
    this.timer ??= window.setTimeout(() => this.saveNow(), delay);
  }

  private saveNow(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    this.inTurn(() => this.save());
  }

  private async save(): Promise<void> {
    const database = this.database;
    if (!database || this.pending.size === 0) return;
    let fault = await this.store(database, [...this.pending.keys()]);
    if (fault) {
      // Together they do not fit. The user's own text goes first, since a run can be repeated.
      const isState = (path: string) => Number(path.startsWith(STATE_FOLDER));
      fault = undefined;
      for (const path of [...this.pending.keys()].sort((a, b) => isState(a) - isState(b))) {
        fault = (await this.store(database, [path])) ?? fault;
      }
    }
    this.setState(fault ?? (this.pending.size === 0 ? "saved" : "saving"));
    if (fault) this.saveAfter(RETRY_DELAY_MS);
  }

  /** Stores the pending changes to `paths`, or says why not and leaves them pending. */
  private async store(database: Database, paths: string[]): Promise<SaveState | undefined> {
    const commits: (() => void)[] = [];
    const touched = [...paths];
    try {
      await database.update(paths, (path, stored) => {
        const [ours, pending] = [this.files.get(path), this.pending.get(path)];
        const theirs = stored && stored.stamp !== this.stamps.get(path) ? stored.bytes : undefined;
        const merges = theirs && ours && pending?.kind === "appended";
        const bytes = merges ? concat(theirs, ours.subarray(pending.from)) : ours;
        const record = bytes && { path, bytes, stamp: newStamp() };
        commits.push(() => this.saved(path, ours, record));
        if (!theirs || merges || same(theirs, ours) || path.startsWith(JOURNAL)) return [record ?? path];

        const copy = { path: this.copyPath(path), bytes: theirs, stamp: newStamp() };
        touched.push(copy.path);
        commits.push(() => {
          this.adopt(copy.path, copy);
          this.announceChange();
          this.listener?.conflict(path, copy.path);
        });
        return [record ?? path, copy];
      });
    } catch (fault) {
      if (!(fault instanceof DOMException && fault.name === "QuotaExceededError")) return "refused";
      await database.recount().catch(() => undefined);
      return "full";
    }
    for (const commit of commits) commit();
    this.channel.postMessage(touched);
    return undefined;
  }

  /** `record` is now stored. It was made from `ours`, which this tab may have changed since. */
  private saved(path: string, ours: Uint8Array | undefined, record: StoredFile | undefined): void {
    const now = this.files.get(path);
    const appended = this.pending.get(path)?.kind === "appended";
    this.adopt(path, record);
    if (now === ours) {
      this.pending.delete(path);
    } else if (appended && now && ours && record) {
      this.files.set(path, concat(record.bytes, now.subarray(ours.length)));
      this.pending.set(path, { kind: "appended", from: record.bytes.length });
    } else if (now) {
      this.files.set(path, now);
    } else {
      this.files.delete(path);
    }
  }

  private adopt(path: string, stored: StoredFile | undefined): void {
    if (stored) {
      this.files.set(path, stored.bytes);
      this.stamps.set(path, stored.stamp);
    } else {
      this.files.delete(path);
      this.stamps.delete(path);
    }
  }

  /** Takes up what another tab saved, except where this tab has changes of its own to save. */
  private async reload(paths: string[]): Promise<void> {
    const database = this.database;
    if (!database) return;
    const stored = await Promise.all(paths.map((path) => database.get(path)));
    // No key may come between taking a file up and showing it, or the editor would write over it.
    for (const [index, path] of paths.entries()) {
      if (!this.pending.has(path)) this.adopt(path, stored[index]);
    }
    if (paths.some((path) => !path.startsWith(JOURNAL))) this.announceChange();
  }

  /** A free path for another tab's version. A copy of stored state must not be read as state. */
  private copyPath(path: string): string {
    for (let number = 1; ; number++) {
      const folder = number === 1 ? "other-tab" : `other-tab-${number}`;
      const copy = path.startsWith(STATE_FOLDER)
        ? `${STATE_FOLDER}${folder}/${path.slice(STATE_FOLDER.length)}`
        : `${folder}/${path}`;
      if (!this.files.has(copy)) return copy;
    }
  }
}
