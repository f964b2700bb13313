// What the web app imports, bundled as `pkg/generated/page.js`. It is not part of the public API.
export { loadEngineFrom } from "./browser/platform.ts";
export { LoadbearingError } from "./engine/error.ts";
export { Session } from "./engine/session.ts";
