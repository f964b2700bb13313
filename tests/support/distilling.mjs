// A project with confirmed cases, and a test endpoint that `distill` can reach in each of three ways.
import { join } from "node:path";
import { checkout, project } from "./cli.mjs";
import { APIS, startEndpoint } from "./endpoint.mjs";
import { CASES, DOCUMENT, scriptedModel } from "./model.mjs";

export const PROVIDERS = [...APIS, "command"];

export async function distilling(t, provider, options) {
  const endpoint = await startEndpoint({ reply: scriptedModel(), ...options });
  t.after(() => endpoint.close());
  const p = project(t, {
    "AGENTS.md": DOCUMENT,
    "cases.json": JSON.stringify({ ...CASES, user_confirmed: true }),
  });
  const command = `"${process.execPath}" "${join(checkout, "tests/support/model-command.mjs")}" ${endpoint.url}`;
  const model = provider === "command" ? ["--command", command] : endpoint.flags(provider);
  const start = (flags = [], env) =>
    p.start(["distill", "AGENTS.md", "--cases", "cases.json", ...model, ...flags], { env });
  return { p, endpoint, start, distill: (flags, env) => start(flags, env).done };
}
