// Steps that several tests of the workbench take.
import { startEndpoint } from "./endpoint.mjs";
import { CASES, DOCUMENT, scriptedModel } from "./model.mjs";

export const CASES_PATH = ".loadbearing/cases/AGENTS.md.json";

/** The workbench on one document, with a scripted model as its endpoint. */
export async function withModel(open, t, { text = DOCUMENT, roles, api, route, ...behaviour } = {}) {
  const endpoint = await startEndpoint({ reply: scriptedModel(roles), ...behaviour });
  t.after(() => endpoint.close());
  return { endpoint, app: await open(t, { files: { "AGENTS.md": text }, endpoint, api, route }) };
}

/** As `withModel`, on the run screen with the cases confirmed. */
export async function readyToRun(open, t, { cases = CASES, ...options } = {}) {
  const { app, endpoint } = await withModel(open, t, options);
  await app.write({ [CASES_PATH]: JSON.stringify(cases) });
  await app.go("cases");
  await app.button("Confirm 5 cases").click();
  await app.button("Start the run").waitFor();
  return { app, endpoint };
}

/** The report on the screen, once it has loaded. */
export async function reportOf(app) {
  const report = app.screen.frameLocator("iframe").locator("main");
  await report.waitFor();
  return report;
}

export async function runToReport(app) {
  await app.button("Start the run").click();
  return reportOf(app);
}

export const choose = (app, mode) => app.screen.getByRole("radio", { name: mode }).check();
