import type { Platform } from "../engine/host.ts";

let engineUrl: string | URL | undefined;

export function loadEngineFrom(url: string | URL): void {
  engineUrl = url;
}

export const platform: Platform = {
  cors: true,

  async compile() {
    // Bundlers recognise this form of URL, and copy the file.
    const response = await fetch(engineUrl ?? new URL("./loadbearing.wasm", import.meta.url));
    if (!response.ok) throw new Error(`${response.url} answered ${response.status}`);
    return response.headers.get("content-type") === "application/wasm"
      ? WebAssembly.compileStreaming(response)
      : WebAssembly.compile(await response.arrayBuffer());
  },

  instantiate: (glue, module) => glue.default({ module_or_path: module }),

  post: ({ url, headers, body }, signal) =>
    fetch(url, { method: "POST", headers, body, signal, redirect: "error", credentials: "omit" }),
};
