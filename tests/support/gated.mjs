// A project whose cases are confirmed, with the scripted model behind a local endpoint.
import assert from "node:assert/strict";
import { project } from "./cli.mjs";
import { startEndpoint } from "./endpoint.mjs";
import { CASES, DOCUMENT, scriptedModel } from "./model.mjs";

export const STORED_CASES = ".loadbearing/cases/AGENTS.md.json";

/** Gives the project, with `endpoint`, and `ask(args)`, which runs a command against it. */
export async function gatedProject(t, { files, roles, git = false } = {}) {
  const endpoint = await startEndpoint({ reply: scriptedModel(roles) });
  t.after(() => endpoint.close());
  const here = project(
    t,
    { "AGENTS.md": DOCUMENT, [STORED_CASES]: JSON.stringify(CASES), ...files },
    { git },
  );
  const confirmed = await here.run(["confirm", "AGENTS.md", "--yes"]);
  assert.equal(confirmed.code, 0, confirmed.stderr);
  if (git) {
    here.git("add", "--all");
    here.git("commit", "--quiet", "--message=Confirm");
  }
  return { ...here, endpoint, ask: (args, options) => here.run([...args, ...endpoint.flags()], options) };
}
