import assert from "node:assert/strict";
import { test } from "node:test";
import { workbench } from "./support/browser.mjs";
import { startEndpoint } from "./support/endpoint.mjs";

const open = workbench();
const KEY = "sk-test-0123456789";
const keyField = (app) => app.screen.getByLabel("API key", { exact: true });
const stored = (app) => app.page.evaluate(() => JSON.stringify({ ...localStorage }));

async function connect(t, options, api) {
  const endpoint = await startEndpoint({ reply: () => '{"ok": true}', ...options });
  t.after(() => endpoint.close());
  return { endpoint, app: await open(t, { endpoint, api, route: "endpoint" }) };
}

for (const api of ["openai", "anthropic"]) {
  test(`the connection test names a wrong key, and passes with the right one (${api})`, async (t) => {
    const { app } = await connect(t, { key: KEY }, api);
    await keyField(app).fill("sk-wrong");
    await app.button("Test the connection").click();
    assert.match(await app.screen.getByRole("alert").innerText(), /401.*key/s);
    await keyField(app).fill(KEY);
    await app.button("Test the connection").click();
    await app.sees("Connected.");
  });
}

test("the connection test explains CORS", async (t) => {
  const { app } = await connect(t, { cors: false });
  await app.button("Test the connection").click();
  assert.match(await app.screen.getByRole("alert").innerText(), /CORS/);
  await app.audit("endpoint");
});

test("the key is stored only when asked, and never follows the address to another host", async (t) => {
  const { app, endpoint } = await connect(t);
  await keyField(app).fill(KEY);
  await app.page.reload();
  assert.equal(await app.field("Base URL").inputValue(), endpoint.url);
  assert.equal(await keyField(app).inputValue(), "");
  assert.ok(!(await stored(app)).includes(KEY));

  await keyField(app).fill(KEY);
  await app.screen.getByLabel("Keep the key").check();
  await app.page.reload();
  assert.equal(await keyField(app).inputValue(), KEY);

  await app.button("Anthropic").click();
  assert.equal(await app.select("Wire format").inputValue(), "anthropic");
  assert.equal(await keyField(app).inputValue(), "");
  assert.ok(!(await stored(app)).includes(KEY));
});
