import assert from "node:assert/strict";
import { once } from "node:events";
import { request } from "node:http";
import { test } from "node:test";
import { project } from "./support/cli.mjs";

test("ui serves the app on loopback, and nothing else", async (t) => {
  const p = project(t, { "AGENTS.md": "private" });
  const [url, port] = await p.start(["ui", "--port", "0"]).waitFor(/http:\/\/127\.0\.0\.1:(\d+)\//);
  const page = await fetch(`${url}?a=1`);
  assert.equal(page.headers.get("content-type"), "text/html; charset=utf-8");
  assert.match(await page.text(), /<title>.*loadbearing/i);
  assert.equal((await fetch(url, { method: "POST" })).status, 405);
  for (const path of ["/AGENTS.md", "/../cli.cjs", "/%2e%2e/cli.cjs", "//", "/%"]) {
    const [response] = await once(request({ host: "127.0.0.1", port, path }).end(), "response");
    assert.equal(response.resume().statusCode, 404, path);
  }

  const second = await p.run(["ui", "--port", port]);
  assert.equal(second.code, 1);
  assert.match(second.stderr, /cannot be used.*another --port/);
});
