import { readFileSync } from "node:fs";
import type { Platform } from "../engine/host.ts";

export const platform: Platform = {
  cors: false,
  compile: async () => new WebAssembly.Module(readFileSync(new URL("./loadbearing.wasm", import.meta.url))),
  // The glue's async path looks at `Response`, which makes Node load its whole HTTP client.
  instantiate: async (glue, module) => glue.initSync({ module }),
  post: async (request, signal) => (await import("./http.ts")).post(request, signal),
};
