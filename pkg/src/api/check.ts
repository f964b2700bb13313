import type { CheckedFile, Client } from "#types";
import { LoadbearingError } from "../engine/error.ts";
import { requireKnown } from "./options.ts";
import { DEFAULT_PATH, inProject } from "./project.ts";

export interface CheckOptions {
  /** The file's name, which tells which clients load it and what their limits are. */
  path?: string;
  /** Measure against this client alone. */
  client?: Client;
}

/** The findings, notices and size of one instruction file. It needs no model. */
export async function check(text: string, options: CheckOptions = {}): Promise<CheckedFile> {
  requireKnown(options, ["path", "client"]);
  const { path = DEFAULT_PATH, client } = options;
  return inProject({ [path]: text }, async (session) => {
    const { value } = await session.call("check", { paths: [path], alone: true, client, format: "json" });
    const [fault] = value.unreadable;
    if (fault) throw new LoadbearingError("input", fault.code, fault.message);
    return value.files[0] as CheckedFile;
  });
}
