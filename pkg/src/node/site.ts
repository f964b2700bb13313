import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { extname, join, sep } from "node:path";
import { describe, LoadbearingError } from "../engine/error.ts";
import { errorCode } from "./paths.ts";

const TYPES: Record<string, string> = {
  ".css": "text/css; charset=utf-8",
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript; charset=utf-8",
  ".json": "application/json",
  ".png": "image/png",
  ".svg": "image/svg+xml",
  ".wasm": "application/wasm",
};
const HEADERS = {
  "cache-control": "no-cache",
  "x-content-type-options": "nosniff",
  "x-frame-options": "DENY",
};

/** Every file by its URL path. Requests only look up this table, so none can name another file. */
function load(folder: string): Map<string, Buffer> {
  if (!existsSync(join(folder, "index.html"))) {
    throw new LoadbearingError(
      "storage",
      "site-missing",
      "The web app has not been built. Run `npm run build`.",
    );
  }
  const names = readdirSync(folder, { recursive: true, encoding: "utf8" });
  const files = names.filter((name) => statSync(join(folder, name)).isFile());
  return new Map(
    files.map((name) => [encodeURI(`/${name.replaceAll(sep, "/")}`), readFileSync(join(folder, name))]),
  );
}

export async function serveSite(
  folder: string,
  port: number,
): Promise<{ url: string; closed: Promise<unknown> }> {
  const files = load(folder);
  const server = createServer(({ method, url = "/" }, response) => {
    const path = url.replace(/\?.*/, "").replace(/\/$/, "/index.html");
    const body = files.get(path);
    if (method !== "GET" && method !== "HEAD") return response.writeHead(405, { allow: "GET, HEAD" }).end();
    if (!body) return response.writeHead(404, { "content-type": "text/plain" }).end("Not found\n");
    const type = TYPES[extname(path)] ?? "text/plain; charset=utf-8";
    return response
      .writeHead(200, { ...HEADERS, "content-type": type, "content-length": body.length })
      .end(body);
  });
  try {
    await once(server.listen(port, "127.0.0.1"), "listening");
  } catch (fault) {
    const code = errorCode(fault) === "EADDRINUSE" ? "port-taken" : "port-refused";
    throw new LoadbearingError(
      "input",
      code,
      `Port ${port} cannot be used (${describe(fault)}). Pass another --port.`,
    );
  }
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/`,
    closed: once(server, "close"),
  };
}
