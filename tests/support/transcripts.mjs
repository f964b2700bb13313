// Writes a run as each client stores it. A run is `{ id, cwd, startedMs, instructions, steps }`, and a
// step is `{ user }`, `{ agent }` or `{ tool: "shell" | "read" | "edit", input, output, failed }`.
import { createHash } from "node:crypto";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import sqlite from "node-sqlite3-wasm";

const sha256 = (text) => createHash("sha256").update(text).digest("hex");
const timeOf = (run, index = 0) => new Date(run.startedMs + index * 20_000).toISOString();
const fileTime = (run) => timeOf(run).slice(0, 19).replaceAll(":", "-");

export const uuid = (seed) => sha256(seed).replace(/^(.{8})(.{4})(.{4})(.{4})(.{12}).*/, "$1-$2-$3-$4-$5");
export const jsonl = (records) => records.map((record) => `${JSON.stringify(record)}\n`).join("");

/** Each step with its ids and time, and its tool's name and arguments as this client has them. */
function stepsOf(run, names = {}, pathKey = "path") {
  return run.steps.map((step, index) => ({
    ...step,
    id: uuid(`${run.id} ${index}`),
    call: `call_${sha256(`${run.id} ${index}`).slice(0, 22)}`,
    timestamp: timeOf(run, index),
    name: names[step.tool] ?? step.tool,
    args: step.tool === "shell" ? { command: step.input } : { [pathKey]: step.input },
  }));
}

export function claudeRecords(run) {
  const steps = stepsOf(run, { shell: "Bash", read: "Read", edit: "Edit" }, "file_path");
  const messages = steps.flatMap(({ user, agent, call, name, args, output, failed, timestamp }) => {
    const say = (role, content) => ({ type: role, timestamp, message: { role, content } });
    if (user) return [say("user", user)];
    if (agent) return [say("assistant", [{ type: "text", text: agent }])];
    return [
      say("assistant", [{ type: "tool_use", id: call, name, input: args }]),
      say("user", [{ type: "tool_result", tool_use_id: call, content: output, is_error: failed === true }]),
    ];
  });
  const place = { sessionId: run.id, cwd: run.cwd, isSidechain: false };
  const id = (index) => (index < 0 ? null : uuid(`${run.id} record ${index}`));
  return [
    { type: "permission-mode", permissionMode: "default", sessionId: run.id },
    ...messages.map((message, index) => ({
      parentUuid: id(index - 1),
      uuid: id(index),
      ...place,
      ...message,
    })),
  ];
}

export function codexRecords(run) {
  const item = (payload, timestamp = timeOf(run)) => ({ timestamp, type: "response_item", payload });
  const say = (role, text) => ({
    type: "message",
    role,
    content: [{ type: role === "user" ? "input_text" : "output_text", text }],
  });
  const steps = stepsOf(run).flatMap(
    ({ user, agent, tool, input, call: call_id, output, failed, timestamp }) => {
      if (user)
        return [
          item(say("user", user), timestamp),
          { timestamp, type: "event_msg", payload: { type: "user_message", message: user } },
        ];
      if (agent) return [item(say("assistant", agent), timestamp)];
      const command = tool === "read" ? `cat ${input}` : input;
      const call =
        tool === "edit"
          ? {
              type: "custom_tool_call",
              name: "apply_patch",
              call_id,
              input: `*** Begin Patch\n*** Update File: ${input}`,
            }
          : { type: "function_call", name: "shell_command", call_id, arguments: JSON.stringify({ command }) };
      const result = `Exit code: ${failed ? 1 : 0}\nWall time: 0.4 seconds\nOutput:\n${output}`;
      return [
        item(call, timestamp),
        item({ type: `${call.type}_output`, call_id, output: result }, timestamp),
      ];
    },
  );
  return [
    {
      timestamp: timeOf(run),
      type: "session_meta",
      payload: { id: run.id, cwd: run.cwd, originator: "codex_cli_rs", source: "cli" },
    },
    item(
      say(
        "user",
        `# AGENTS.md instructions for ${run.cwd}\n\n<INSTRUCTIONS>\n${run.instructions}\n</INSTRUCTIONS>`,
      ),
    ),
    ...steps,
  ];
}

function geminiRecords(run) {
  const steps = stepsOf(run, { shell: "run_shell_command", read: "read_file", edit: "replace" }, "file_path");
  const message = ({ id, timestamp, user, agent, call, name, args, output, failed }) => {
    if (user) return { id, timestamp, type: "user", content: [{ text: user }] };
    const result = [
      { functionResponse: { id: call, name, response: failed ? { error: output } : { output } } },
    ];
    const toolCalls = agent
      ? undefined
      : [{ id: call, name, args, result, status: failed ? "error" : "success" }];
    return { id, timestamp, type: "gemini", content: agent ?? "", toolCalls };
  };
  return [
    { sessionId: run.id, projectHash: sha256(run.cwd), startTime: timeOf(run), kind: "main" },
    ...steps.map(message),
  ];
}

function piRecords(run) {
  const messages = stepsOf(run, { shell: "bash" }).flatMap(
    ({ user, agent, call, name, args, output, failed }) => {
      if (user || agent)
        return [{ role: user ? "user" : "assistant", content: [{ type: "text", text: user ?? agent }] }];
      return [
        { role: "assistant", content: [{ type: "toolCall", id: call, name, arguments: args }] },
        {
          role: "toolResult",
          toolCallId: call,
          toolName: name,
          content: [{ type: "text", text: output }],
          isError: failed === true,
        },
      ];
    },
  );
  const id = (index) => (index < 0 ? null : sha256(`${run.id} ${index}`).slice(0, 8));
  return [
    { type: "session", version: 3, id: run.id, timestamp: timeOf(run), cwd: run.cwd },
    ...messages.map((message, index) => ({
      type: "message",
      id: id(index),
      parentId: id(index - 1),
      message,
    })),
  ];
}

export function plainRecords(run) {
  const record = ({ user, agent, tool, input, output, failed }) =>
    tool
      ? { tool, input, result: output, status: failed ? "error" : "ok" }
      : { role: user ? "user" : "assistant", text: user ?? agent };
  return [{ transcript: 1, id: run.id, cwd: run.cwd, started_at: timeOf(run) }, ...run.steps.map(record)];
}

/** A Zstandard frame of one uncompressed block, since Node 20 has no compressor. */
function zstd(text) {
  const bytes = Buffer.from(text);
  const header = Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0x00, 0x38, 0, 0, 0]);
  header.writeUIntLE((bytes.length << 3) | 1, 6, 3);
  return Buffer.concat([header, bytes]);
}

/** Adds a run to a database with the 1.x tables. */
function insertOpencode(path, run) {
  const database = new sqlite.Database(path);
  database.exec(`
    CREATE TABLE IF NOT EXISTS session (id TEXT PRIMARY KEY, parent_id TEXT, directory TEXT, time_created INTEGER, time_updated INTEGER);
    CREATE TABLE IF NOT EXISTS message (id TEXT PRIMARY KEY, session_id TEXT, time_created INTEGER, data TEXT);
    CREATE TABLE IF NOT EXISTS part (id TEXT PRIMARY KEY, message_id TEXT, session_id TEXT, time_created INTEGER, data TEXT);
    BEGIN`);
  database.run("INSERT INTO session VALUES (?, NULL, ?, ?, ?)", [
    run.id,
    run.cwd,
    run.startedMs,
    run.startedMs,
  ]);
  for (const { id, timestamp, user, agent, call, name, args, output, failed } of stepsOf(
    run,
    { shell: "bash" },
    "filePath",
  )) {
    const state = { status: "completed", input: args, output, metadata: { exit: failed ? 1 : 0 } };
    const part = name
      ? { type: "tool", tool: name, callID: call, state }
      : { type: "text", text: user ?? agent };
    const [time, role] = [Date.parse(timestamp), user ? "user" : "assistant"];
    database.run("INSERT INTO message VALUES (?, ?, ?, ?)", [id, run.id, time, JSON.stringify({ role })]);
    database.run("INSERT INTO part VALUES (?, ?, ?, ?, ?)", [call, id, run.id, time, JSON.stringify(part)]);
  }
  database.exec("COMMIT");
  database.close();
}

const slug = (run) => run.cwd.replace(/[^a-zA-Z0-9]/g, "-");
const rollout = (run) =>
  `.codex/sessions/${timeOf(run).slice(0, 10).replaceAll("-", "/")}/rollout-${fileTime(run)}-${run.id}.jsonl`;

const FORMATS = {
  claude: (run) => [`.claude/projects/${slug(run)}/${run.id}.jsonl`, jsonl(claudeRecords(run))],
  codex: (run) => [rollout(run), jsonl(codexRecords(run))],
  "codex-compressed": (run) => [`${rollout(run)}.zst`, zstd(jsonl(codexRecords(run)))],
  gemini: (run) => [
    `.gemini/tmp/${sha256(run.cwd)}/chats/session-${fileTime(run)}-${run.id.slice(0, 8)}.jsonl`,
    jsonl(geminiRecords(run)),
  ],
  pi: (run) => [`.pi/agent/sessions/-${slug(run)}--/${fileTime(run)}_${run.id}.jsonl`, jsonl(piRecords(run))],
  opencode: () => [".local/share/opencode/opencode.db"],
};

/** Stores a run where that client would under `home`, and returns the file's path. */
export function storeRun(home, format, run) {
  const [place, content] = FORMATS[format](run);
  const path = join(home, place);
  fs.mkdirSync(dirname(path), { recursive: true });
  if (format === "opencode") insertOpencode(path, run);
  else fs.writeFileSync(path, content);
  fs.utimesSync(path, new Date(run.startedMs), new Date(run.startedMs));
  return path;
}
