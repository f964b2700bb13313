// Runs commands in the package's engine. The first load leaves this file and the engine out.

import { Session } from "#engine";
import type { Host } from "../../pkg/src/engine/host.ts";
import { filesOf } from "./files.ts";
import { post } from "./loadbearing-web.js";
import type { Project } from "./project.ts";

const http: Host = {
  post: ({ url, headers, body }, signal) => post(url, JSON.stringify(headers), body, signal),
};

/** The request and the outcome are JSON text, whose types the Rust at either end checks. */
export async function run(project: Project, host: Host, name: string, request: string): Promise<string> {
  const session = await Session.open({ ...http, ...host }, filesOf(project));
  try {
    return (await session.callJson(name, request)).json;
  } finally {
    session.close();
  }
}
