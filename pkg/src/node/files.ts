import * as fs from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { Files } from "../engine/host.ts";
import { lock, uniqueName } from "./lock.ts";
import { ifPresent, projectPath, realPath } from "./paths.ts";

/** The disk, with relative paths starting at `root`, which must itself be free of symlinks. */
export function diskFiles(root: string): Files {
  const at = (path: string) => resolve(root, path);
  return {
    read: (path) => ifPresent(() => statRegular(at(path)) && fs.readFileSync(at(path))),
    open(path) {
      statRegular(at(path));
      const file = fs.openSync(at(path), "r");
      return { fill: (buffer) => fs.readSync(file, buffer), close: () => fs.closeSync(file) };
    },
    write: (path, bytes) => replace(realPath(at(path)), bytes),
    append(path, bytes) {
      fs.mkdirSync(dirname(at(path)), { recursive: true });
      statRegular(at(path));
      fs.appendFileSync(at(path), bytes);
    },
    remove: (path) => ifPresent(() => fs.unlinkSync(at(path))),
    list: (folder) => list(at(folder)),
    stat(path) {
      const stat = ifPresent(() => fs.statSync(at(path), { throwIfNoEntry: false }));
      return stat && { is_dir: stat.isDirectory(), bytes: stat.size, modified_ms: Math.floor(stat.mtimeMs) };
    },
    resolve: (path) => projectPath(root, realPath(at(path))),
    lock: (path) => lock(at(path)),
  };
}

/** A cloned repository can link any file to a device or a pipe, whose reading never ends. */
function statRegular(path: string): fs.Stats | undefined {
  const stat = fs.statSync(path, { throwIfNoEntry: false });
  if (stat && !stat.isFile() && !stat.isDirectory()) throw new Error("it is not a regular file");
  return stat;
}

function list(folder: string): { name: string; is_dir: boolean }[] {
  const entries = ifPresent(() => fs.readdirSync(folder, { withFileTypes: true })) ?? [];
  const isFolder = (entry: fs.Dirent) =>
    entry.isDirectory() || (entry.isSymbolicLink() && fs.existsSync(join(folder, entry.name, "/")));
  return entries
    .map((entry) => ({ name: entry.name, is_dir: isFolder(entry) }))
    .sort((a, b) => (a.name < b.name ? -1 : 1));
}

/** Writes beside the file and renames, so that a crash leaves the old bytes or the new. */
function replace(path: string, bytes: Uint8Array): void {
  fs.mkdirSync(dirname(path), { recursive: true });
  const old = statRegular(path);
  // A rename would otherwise replace a file that its owner made read-only.
  if (old) fs.accessSync(path, fs.constants.W_OK);
  const draft = join(dirname(path), `.loadbearing-${uniqueName()}.tmp`);
  const file = fs.openSync(draft, "wx", old?.mode);
  try {
    try {
      fs.writeFileSync(file, bytes);
      if (old && process.getuid?.() === 0) fs.fchownSync(file, old.uid, old.gid);
      if (old) fs.fchmodSync(file, old.mode);
      fs.fsyncSync(file);
    } finally {
      fs.closeSync(file);
    }
    fs.renameSync(draft, path);
  } finally {
    fs.rmSync(draft, { force: true });
  }
}
