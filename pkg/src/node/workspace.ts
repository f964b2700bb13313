import { execFile } from "node:child_process";
import { constants, existsSync } from "node:fs";
import * as fs from "node:fs/promises";
import { devNull } from "node:os";
import { dirname, join, relative, resolve } from "node:path";
import { promisify } from "node:util";
import { errorCode, isWithin, realPath } from "./paths.ts";

/** A git hook sets these, and they would point the copy's git commands at the user's repository. */
const REPOSITORY_VARIABLES = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX|.*OBJECT_DIRECTOR(Y|IES))$/;
const AUTHOR = ["-c", "user.name=loadbearing", "-c", "user.email=loadbearing@localhost"];

export function childEnvironment(cwd: string): NodeJS.ProcessEnv {
  const withheld = (name: string) => /^LOADBEARING_.*KEY$/.test(name) || REPOSITORY_VARIABLES.test(name);
  const kept = Object.entries(process.env).filter(([name]) => !withheld(name));
  return { ...Object.fromEntries(kept), PWD: cwd };
}

/** A throwaway copy of a project's files, less those that git ignores and the tool's own state. */
export class Workspace {
  readonly folder: string;
  /** The copy as it was. It lies outside the copy, where the command's own commits cannot change it. */
  readonly #record: string;

  private constructor(scratch: string) {
    this.folder = join(scratch, "project");
    this.#record = join(scratch, "record.git");
  }

  static async create(root: string, scratch: string, changes: [string, string | null][]): Promise<Workspace> {
    const workspace = new Workspace(scratch);
    await fs.mkdir(workspace.folder);
    await workspace.#git(["init", "--quiet", "--template="]);
    for (const path of await workspace.#sources(root)) await workspace.#copy(root, path);
    for (const [path, text] of changes) await workspace.#change(path, text);
    await workspace.#git(["add", "--all", "--force"]);
    await workspace.#git([...AUTHOR, "commit", "--quiet", "--allow-empty", "--message=Start"]);
    await fs.cp(workspace.#record, join(workspace.folder, ".git"), { recursive: true });
    await git(workspace.folder, ["config", "--file=.git/config", "--unset-all", "core.worktree"]).catch(
      () => {},
    );
    return workspace;
  }

  async diff(): Promise<string> {
    await this.#git(["add", "--all", "--ignore-errors"]).catch(() => {});
    return this.#git([
      "-c",
      "core.quotePath=false",
      "diff",
      "--cached",
      "--no-color",
      "--no-ext-diff",
      "HEAD",
    ]);
  }

  #git(args: string[], tree = this.folder): Promise<string> {
    const isolated = { GIT_CONFIG_GLOBAL: devNull, GIT_CONFIG_NOSYSTEM: "1" };
    return git(tree, args, { ...isolated, GIT_DIR: this.#record, GIT_WORK_TREE: tree });
  }

  async #sources(root: string): Promise<string[]> {
    const args = ["ls-files", "-z", "--cached", "--others", "--exclude-standard"];
    const listing = await (existsSync(join(root, ".git")) ? git(root, args) : this.#git(args, root));
    return [...new Set(listing.split("\0"))].filter((path) => path && !path.startsWith(".loadbearing/"));
  }

  async #copy(root: string, path: string): Promise<void> {
    const [source, copy] = [join(root, path), join(this.folder, path)];
    const stat = await fs.lstat(source).catch(() => undefined);
    if (!stat || !isWithin(root, realPath(dirname(source)))) return;
    await fs.mkdir(dirname(copy), { recursive: true });
    if (stat.isFile()) return fs.copyFile(source, copy, constants.COPYFILE_FICLONE);
    // A link that leads out of the project is left out, since a write through it would be real.
    const target = stat.isSymbolicLink() && (await fs.realpath(source).catch(() => undefined));
    if (target && isWithin(root, target)) await fs.symlink(relative(dirname(source), target) || ".", copy);
  }

  async #change(path: string, text: string | null): Promise<void> {
    const target = realPath(resolve(this.folder, path));
    if (!isWithin(this.folder, target)) throw new Error(`${path} lies outside the project`);
    if (text === null) return fs.rm(target, { force: true });
    await fs.mkdir(dirname(target), { recursive: true });
    await fs.writeFile(target, text);
  }
}

async function git(cwd: string, args: string[], variables: NodeJS.ProcessEnv = {}): Promise<string> {
  const options = { cwd, env: { ...childEnvironment(cwd), ...variables }, maxBuffer: 2 ** 28 };
  try {
    return (await promisify(execFile)("git", args, options)).stdout;
  } catch (fault) {
    throw errorCode(fault) === "ENOENT" ? new Error("copying the project needs git on PATH") : fault;
  }
}
