// A model server on loopback that speaks the OpenAI and the Anthropic wire format.

import { once } from "node:events";
import { createServer } from "node:http";
import { text as readText } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

export const APIS = ["openai", "anthropic"];

/** The role that a prompt opens with. */
export const roleOf = (system) => /^\[loadbearing:(\w+)\]/.exec(system)?.[1] ?? "unknown";

/**
 * Starts a server. Its `reply`, `delayMs`, `fault` and `version` can be changed while it runs.
 *
 * - `reply(role, system, user)` gives the model's text, or an object to send as JSON. It may be async.
 * - `delayMs` is how long every call takes.
 * - `key`, if set, must come with every call.
 * - `cors: false` leaves out the headers that a page needs.
 * - `fault(call)` may return, for that call:
 *   `{status, body?, headers?}`, `{text}` (in place of the reply), `"html"`, `"prose"`, `"cut-off"`,
 *   `"hang"` (no response), `"stall"` (the stream starts and never ends), `"drop"` (the connection
 *   breaks midway) or `"stream-error"`.
 *
 * `requests` logs each call as `{index, api, path, headers, body, model, role, system, user,
 * startedAt, answered}`.
 */
export async function startEndpoint({ reply, delayMs = 0, fault, key, cors = true, version } = {}) {
  let inFlight = 0;
  const endpoint = {
    reply,
    delayMs,
    fault,
    version,
    requests: [],
    mostInFlight: 0,
    /** How many calls have come, for one role or in all. */
    calls: (role) => endpoint.requests.filter((call) => !role || call.role === role).length,
    /** The command-line flags that name this server. */
    flags: (api = "openai") => ["--base-url", endpoint.url, "--api", api, "--model", "scripted"],
    /** The same as model settings. */
    settings: (api = "openai") => ({ base_url: endpoint.url, api, model: "scripted" }),
    async close() {
      if (!server.listening) return;
      server.close();
      server.closeAllConnections();
      await once(server, "close");
    },
  };

  async function handle(request, response) {
    if (cors) allowPages(request, response);
    if (request.method === "OPTIONS") return response.writeHead(204).end();
    const path = request.url.split("?")[0];
    const api = { "/v1/chat/completions": "openai", "/v1/messages": "anthropic" }[path];
    if (request.method !== "POST" || !api) return refuse(response, { status: 404 });

    const call = decode(api, request, JSON.parse(await readText(request)));
    call.index = endpoint.requests.push(call) - 1;
    inFlight += 1;
    endpoint.mostInFlight = Math.max(endpoint.mostInFlight, inFlight);
    try {
      if (key && call.key !== key) {
        return refuse(response, { status: 401, body: errorBody(`Incorrect API key: ${call.key}`) });
      }
      const failure = await endpoint.fault?.(call);
      if (failure === "hang") return;
      if (failure?.status) return refuse(response, failure);
      if (failure === "html")
        return refuse(response, { status: 200, body: "<!doctype html><h1>Sign in</h1>" });
      const [text] = await Promise.all([textFor(endpoint, call, failure), sleep(endpoint.delayMs)]);
      answer(response, call, { text, failure, model: endpoint.version ?? call.model });
      call.answered = !failure;
    } finally {
      inFlight -= 1;
    }
  }

  const server = createServer((request, response) => {
    // A 400 is not retried, so a fault in a test's script shows at once.
    handle(request, response).catch((error) =>
      refuse(response, { status: 400, body: errorBody(`The test script threw: ${error.message}`) }),
    );
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  endpoint.port = server.address().port;
  endpoint.url = `http://127.0.0.1:${endpoint.port}/v1`;
  return endpoint;
}

function allowPages(request, response) {
  response.setHeader("access-control-allow-origin", "*");
  response.setHeader(
    "access-control-allow-headers",
    request.headers["access-control-request-headers"] ?? "*",
  );
  response.setHeader("access-control-expose-headers", "*");
  response.setHeader("access-control-max-age", "600");
}

function decode(api, { url, headers }, body) {
  const content = (role) => body.messages.find((message) => message.role === role).content;
  const system = api === "openai" ? content("system") : body.system.map((block) => block.text).join("");
  return {
    api,
    path: url,
    headers,
    body,
    key: headers["x-api-key"] ?? headers.authorization?.replace("Bearer ", ""),
    model: body.model,
    role: roleOf(system),
    system,
    user: content("user"),
    startedAt: performance.now(),
    answered: false,
  };
}

async function textFor(endpoint, call, failure) {
  if (failure === "prose") return "Certainly! Here are my thoughts on that.";
  if (call.system.includes("This is a connection test.")) return '{"ok":true}';
  const reply = failure?.text ?? (await endpoint.reply(call.role, call.system, call.user));
  const text = typeof reply === "string" ? reply : JSON.stringify(reply);
  return failure === "cut-off" ? text.slice(0, text.length / 2) : text;
}

const errorBody = (message, type = "api_error") =>
  JSON.stringify({ type: "error", error: { type, message } });

function refuse(response, { status, body = errorBody(`Scripted status ${status}`), headers = {} }) {
  const text = typeof body === "string" ? body : JSON.stringify(body);
  const type = text.startsWith("<") ? "text/html" : "application/json";
  response.writeHead(status, { "content-type": type, ...headers }).end(text);
}

function answer(response, call, { text, failure, model }) {
  const result = {
    text,
    model,
    cut: failure === "cut-off",
    input: Math.ceil((call.system.length + call.user.length) / 4),
    output: Math.ceil(text.length / 4),
  };
  const { whole, events } = call.api === "openai" ? openai(result) : anthropic(result);
  if (!call.body.stream) return refuse(response, { status: 200, body: whole });

  response.writeHead(200, { "content-type": "text/event-stream" });
  const start = `: keep-alive\n\n${events.slice(0, 2).join("")}`;
  if (failure === "stall") return response.write(start);
  if (failure === "drop") return response.write(start, () => response.destroy());
  if (failure === "stream-error") {
    return response.end(`${start}event: error\ndata: ${errorBody("Overloaded", "overloaded_error")}\n\n`);
  }
  for (const event of events) response.write(event);
  response.end();
}

const pieces = (text) => text.match(/.{1,400}/gsu) ?? [];

function openai({ text, model, cut, input, output }) {
  const finish_reason = cut ? "length" : "stop";
  const usage = { prompt_tokens: input, completion_tokens: output };
  const chunks = [
    { choices: [{ delta: { role: "assistant", content: null, reasoning_content: "Let me think {" } }] },
    ...pieces(text).map((content) => ({ choices: [{ delta: { content }, finish_reason: null }] })),
    { choices: [{ delta: {}, finish_reason }] },
    { choices: [], usage },
  ];
  return {
    whole: { model, choices: [{ message: { role: "assistant", content: text }, finish_reason }], usage },
    events: [
      ...chunks.map((chunk) => `data: ${JSON.stringify({ model, ...chunk })}\n\n`),
      "data: [DONE]\n\n",
    ],
  };
}

function anthropic({ text, model, cut, input, output }) {
  const stop_reason = cut ? "max_tokens" : "end_turn";
  const usage = { input_tokens: input, output_tokens: output };
  const delta = (index, delta) => ({ type: "content_block_delta", index, delta });
  const events = [
    { type: "message_start", message: { model, content: [], usage: { ...usage, output_tokens: 1 } } },
    { type: "content_block_start", index: 0, content_block: { type: "thinking", thinking: "" } },
    delta(0, { type: "thinking_delta", thinking: "Let me think {" }),
    { type: "content_block_stop", index: 0 },
    { type: "ping" },
    { type: "content_block_start", index: 1, content_block: { type: "text", text: "" } },
    ...pieces(text).map((piece) => delta(1, { type: "text_delta", text: piece })),
    { type: "content_block_stop", index: 1 },
    { type: "message_delta", delta: { stop_reason }, usage: { output_tokens: output } },
    { type: "message_stop" },
  ];
  return {
    whole: { type: "message", model, content: [{ type: "text", text }], stop_reason, usage },
    events: events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`),
  };
}
