// Presents an opencode database as a folder with one JSONL file for each run, so that the engine
// lists and streams it as it does any other client's transcripts.
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import type { Database } from "node-sqlite3-wasm";
import type { Files } from "../engine/host.ts";
import { atExit } from "./scratch.ts";

const DATABASE_NAME = /^opencode.*\.db$/i;

type Row = Record<string, unknown>;

interface Store {
  database: Database;
  tables: Set<unknown>;
  /** By file name. */
  sessions: Map<string, Row>;
}

export async function opencodeFolders(root: string): Promise<(files: Files) => Files> {
  const { Database } = (await import("node-sqlite3-wasm")).default;
  const stores = new Map<string, Store>();
  const isDatabase = (path: string) =>
    DATABASE_NAME.test(basename(path)) &&
    fs.statSync(resolve(root, path), { throwIfNoEntry: false })?.isFile();
  const storeAt = (path: string) => {
    const store = stores.get(path) ?? withCopy(resolve(root, path), (copy) => index(new Database(copy)));
    stores.set(path, store);
    return store;
  };
  const sessionAt = (path: string) =>
    isDatabase(dirname(path)) ? storeAt(dirname(path)).sessions.get(basename(path)) : undefined;

  return (files) => ({
    ...files,
    list: (path) =>
      isDatabase(path)
        ? [...storeAt(path).sessions.keys()].sort().map((name) => ({ name, is_dir: false }))
        : files.list(path),
    stat(path) {
      if (isDatabase(path)) return { is_dir: true, bytes: 0, modified_ms: 0 };
      const session = sessionAt(path);
      return session
        ? { is_dir: false, bytes: 0, modified_ms: Number(session.time_updated) || 0 }
        : files.stat(path);
    },
    open(path) {
      const session = sessionAt(path);
      return session ? stream(records(storeAt(dirname(path)), session)) : files.open(path);
    },
  });
}

/** SQLite locks and rewrites a database in order to read its log, and opencode may be using this one. */
function withCopy(path: string, open: (copy: string) => Store): Store {
  const folder = fs.mkdtempSync(join(tmpdir(), "loadbearing-"));
  const remove = atExit(() => fs.rmSync(folder, { recursive: true, force: true }));
  const copy = join(folder, "opencode.db");
  for (const suffix of ["", "-wal"].filter((suffix) => fs.existsSync(path + suffix))) {
    fs.copyFileSync(path + suffix, copy + suffix, fs.constants.COPYFILE_FICLONE);
    fs.chmodSync(copy + suffix, 0o600);
  }
  const store = open(copy);
  // The copy is unmasked. Where open files can be removed, not even a kill leaves it behind.
  if (process.platform !== "win32") remove();
  return store;
}

function index(database: Database): Store {
  // This build has no shared memory, without which a write-ahead log needs an exclusive lock.
  database.exec("PRAGMA locking_mode = EXCLUSIVE");
  const tables = new Set(database.all("SELECT name FROM sqlite_master").map((row) => (row as Row).name));
  const known = ["session", "session_v2"].filter((table) => tables.has(table));
  if (known.length === 0) throw new Error("it has no table of sessions");
  // Later rows win, so 2.x replaces what 1.x left behind.
  const rows = known.flatMap((table) => database.all(`SELECT * FROM ${table}`) as Row[]);
  return {
    database,
    tables,
    sessions: new Map(rows.map((row) => [`${encodeURIComponent(String(row.id))}.jsonl`, row])),
  };
}

/** The shapes of `opencode export`. A row that is not JSON becomes a torn line, and is counted as one. */
function* records({ database, tables }: Store, session: Row): Generator<string> {
  const all = (sql: string, key: unknown) => database.all(sql, [String(key)]) as Row[];
  const { id, directory, parent_id: parentID, fork_session_id: sessionID, time_created: created } = session;
  yield JSON.stringify({ info: { id, directory, parentID, fork: { sessionID }, time: { created } } });

  const current = tables.has("session_message")
    ? all("SELECT id, type FROM session_message WHERE session_id = ? ORDER BY seq", id)
    : [];
  if (current.some((row) => row.type === "user") || !tables.has("message")) {
    for (const row of current) {
      const [stored] = all("SELECT data FROM session_message WHERE id = ?", row.id);
      yield record(stored?.data, (data) => ({ ...data, ...row }));
    }
    return;
  }
  for (const message of all(
    "SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created, id",
    id,
  )) {
    for (const part of all(
      "SELECT data FROM part WHERE message_id = ? ORDER BY time_created, id",
      message.id,
    )) {
      yield record(part.data, (data) => ({
        info: { ...JSON.parse(String(message.data)), id: message.id },
        parts: [data],
      }));
    }
  }
}

function record(json: unknown, shape: (data: Row) => Row): string {
  try {
    return JSON.stringify(shape(JSON.parse(String(json))));
  } catch {
    return "{torn";
  }
}

function stream(lines: Generator<string>): ReturnType<Files["open"]> {
  let pending = Buffer.alloc(0);
  return {
    fill(buffer) {
      if (pending.length === 0) {
        const line = lines.next();
        if (line.done) return 0;
        pending = Buffer.from(`${line.value}\n`);
      }
      const length = pending.copy(buffer);
      pending = pending.subarray(length);
      return length;
    },
    close: () => void lines.return(undefined),
  };
}
