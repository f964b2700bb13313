// The public API. Each area keeps its functions in `api/`.

export type {
  Case,
  CheckedFile,
  ErrorKind,
  Finding,
  Notice,
  ProgressEvent,
  Report,
  TransferSet,
} from "#types";
export { confirmCases, type DeriveOptions, deriveCases } from "./api/cases.ts";
export { type CheckOptions, check } from "./api/check.ts";
export { type DistillOptions, distill, type TestedText } from "./api/distill.ts";
export type { Endpoint, ModelCall, ModelFunction, RunOptions } from "./api/options.ts";
export { LoadbearingError } from "./engine/error.ts";
