// The public API. Each area keeps its functions in `api/`.

export type { CheckedFile, Finding, Notice } from "#types";
export { type CheckOptions, check } from "./api/check.ts";
export { LoadbearingError } from "./engine/error.ts";
