import { readFileSync } from "node:fs";
import type { Platform } from "../engine/host.ts";

export const platform: Platform = {
  cors: false,
  compile: async () => new WebAssembly.Module(readFileSync(new URL("./loadbearing.wasm", import.meta.url))),
  post: async (request, signal) => (await import("./http.ts")).post(request, signal),
};
