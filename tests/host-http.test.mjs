import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { connect } from "node:net";
import { test } from "node:test";
import { deriveCases } from "loadbearing";
import { project } from "./support/cli.mjs";
import { startEndpoint } from "./support/endpoint.mjs";
import { DOCUMENT, scriptedModel } from "./support/model.mjs";
import { sourceUrl } from "./support/source.mjs";

const { proxyFor } = await import(sourceUrl("node/http.ts"));

async function listen(t, server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

async function endpointFor(t, options) {
  const endpoint = await startEndpoint({ reply: scriptedModel(), ...options });
  t.after(() => endpoint.close());
  return endpoint;
}

test("a redirect is not followed, so the key goes nowhere else", async (t) => {
  const elsewhere = await endpointFor(t);
  const headers = { location: `${elsewhere.url}/chat/completions` };
  const named = await endpointFor(t, { fault: () => ({ status: 307, headers }) });
  const model = { baseUrl: named.url, name: "scripted", apiKey: "sesame" };
  await assert.rejects(deriveCases(DOCUMENT, { model }), { kind: "model", message: /307/ });
  assert.equal(elsewhere.calls(), 0);
});

test("a call that times out has its connection closed", { timeout: 60_000 }, async (t) => {
  const server = createServer((_request, response) => response.write(": waiting\n\n"));
  const closed = once(server, "request").then(([, response]) => once(response, "close"));
  const model = { baseUrl: await listen(t, server), name: "scripted" };
  await assert.rejects(deriveCases(DOCUMENT, { model, timeout: 2, retries: 0 }), { kind: "model" });
  await closed;
});

test("a request goes through the proxy that the environment names", async (t) => {
  const endpoint = await endpointFor(t);
  const tunnels = [];
  const proxy = createServer().on("connect", ({ url }, socket) => {
    tunnels.push(url);
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    const onward = connect(endpoint.port, "127.0.0.1").on("error", () => {});
    socket
      .on("error", () => {})
      .pipe(onward)
      .pipe(socket);
  });
  const p = project(t, { "AGENTS.md": DOCUMENT });
  const args = ["cases", "AGENTS.md", "--base-url", "http://model.invalid:8000/v1", "--model", "scripted"];
  const { code, stderr } = await p.run(args, { env: { HTTP_PROXY: await listen(t, proxy) } });
  assert.equal(code, 0, stderr);
  assert.deepEqual(tunnels, ["model.invalid:8000"]);
});

test("NO_PROXY and loopback addresses bypass the proxy", () => {
  const env = { HTTPS_PROXY: "proxy.invalid:3128", no_proxy: ".corp.invalid, other.invalid:8443" };
  for (const [url, proxied] of [
    ["https://api.invalid", true],
    ["http://api.invalid", false],
    ["https://a.corp.invalid", false],
    ["https://corp.invalid", false],
    ["https://notcorp.invalid", true],
    ["https://other.invalid", true],
    ["https://other.invalid:8443", false],
    ["https://localhost:1234", false],
    ["https://[::1]", false],
  ]) {
    assert.equal(proxyFor(new URL(url), env), proxied ? "http://proxy.invalid:3128" : undefined, url);
  }
  assert.equal(proxyFor(new URL("https://api.invalid"), { ...env, no_proxy: "*" }), undefined);
});
