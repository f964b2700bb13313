import { existsSync, readlinkSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join, relative, sep } from "node:path";

export function errorCode(fault: unknown): string | undefined {
  return (fault as NodeJS.ErrnoException | undefined)?.code;
}

/** The result of `action`, or undefined if the path that it names does not exist. */
export function ifPresent<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch (fault) {
    if (errorCode(fault) === "ENOENT" || errorCode(fault) === "ENOTDIR") return undefined;
    throw fault;
  }
}

/** Undefined for anything but a link: another process may have just made a plain file there. */
function linkTarget(path: string): string | undefined {
  try {
    return ifPresent(() => readlinkSync(path));
  } catch (fault) {
    if (errorCode(fault) === "EINVAL") return undefined;
    throw fault;
  }
}

/** Resolves symlinks as far as the path exists, and follows a last link whose target does not. */
export function realPath(path: string): string {
  const real = ifPresent(() => realpathSync.native(path));
  if (real !== undefined || dirname(path) === path) return real ?? path;
  const folder = realPath(dirname(path));
  const target = linkTarget(join(folder, basename(path)));
  if (target === undefined) return join(folder, basename(path));
  // Not normalised: a `..` in the target applies after the links before it.
  return realPath(isAbsolute(target) ? target : folder + sep + target);
}

export function isWithin(folder: string, path: string): boolean {
  const route = relative(folder, path);
  return route.split(sep)[0] !== ".." && !isAbsolute(route);
}

/** An absolute path as the engine spells it: with `/`, and relative to the root if it lies inside. */
export function projectPath(root: string, path: string): string {
  return (isWithin(root, path) ? relative(root, path) : path).split(sep).join("/");
}

/**
 * The repository that holds `folder`. Outside one, the nearest folder that already has state, so that a
 * subfolder sees the same proposals; else `folder` itself.
 */
export function findRoot(folder: string): string {
  const chain = [folder];
  for (let at = folder; dirname(at) !== at; at = dirname(at)) chain.push(dirname(at));
  const hasState = (at: string) => at !== homedir() && existsSync(join(at, ".loadbearing"));
  return chain.find((at) => existsSync(join(at, ".git"))) ?? chain.find(hasState) ?? folder;
}
