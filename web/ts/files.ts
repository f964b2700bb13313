// The project as the file system that the engine expects.

import type { Files } from "../../pkg/src/engine/host.ts";
import type { Project } from "./project.ts";

/** The rule of `core/src/host/path.rs`. The root is "". */
function resolve(path: string): string {
  const parts: string[] = [];
  for (const part of path.split("/")) {
    if (part === ".." && parts.length > 0 && parts.at(-1) !== "..") parts.pop();
    else if (part !== "" && part !== ".") parts.push(part);
  }
  return (path.startsWith("/") ? "/" : "") + parts.join("/");
}

export function filesOf(project: Project): Files {
  function list(folder: string) {
    const prefix = resolve(folder).replace(/[^/]$/, "$&/");
    const entries = new Map<string, boolean>();
    for (const path of project.paths().filter((path) => path.startsWith(prefix))) {
      const [name, ...below] = path.slice(prefix.length).split("/");
      if (name) entries.set(name, below.length > 0);
    }
    return [...entries]
      .map(([name, is_dir]) => ({ name, is_dir }))
      .sort((a, b) => (a.name < b.name ? -1 : 1));
  }

  return {
    resolve,
    list,
    read: (path) => project.read(resolve(path)),
    write: (path, bytes) => project.write(resolve(path), bytes),
    append: (path, bytes) => project.append(resolve(path), bytes),
    remove: (path) => project.remove(resolve(path)),
    // A lock is never held across an await, and a tab has one thread.
    lock: () => ({ close() {} }),

    stat(path) {
      const bytes = project.read(resolve(path))?.length;
      if (bytes === undefined && list(path).length === 0) return undefined;
      return { is_dir: bytes === undefined, bytes: bytes ?? 0, modified_ms: 0 };
    },

    open(path) {
      const whole = project.read(resolve(path));
      if (!whole) throw Object.assign(new Error("no such file"), { code: "ENOENT" });
      let offset = 0;
      return {
        close() {},
        fill(buffer) {
          const chunk = whole.subarray(offset, offset + buffer.length);
          buffer.set(chunk);
          offset += chunk.length;
          return chunk.length;
        },
      };
    },
  };
}
