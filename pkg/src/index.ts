// The public API. Each area keeps its functions in `api/`.
// biome-ignore-all assist/source/organizeImports: the lines follow the order of the manual
export type { CheckedFile, Finding, Notice } from "#types";
export type { Case, ErrorKind, ProgressEvent, Report, TransferSet } from "#types";
export type { AppliedRecord, OutcomeLine, RetentionMap, RetentionMark } from "#types";
export { type CheckOptions, check } from "./api/check.ts";
export {
  type EvaluateOptions,
  type EvolveEvidence,
  type EvolveOptions,
  type EvolveResult,
  type EvolveSelection,
  evolve,
  type RecordOptions,
  type TrackOptions,
} from "./api/evolve.ts";
export { type LearnDecisions, type LearnOptions, type LearnResult, learn } from "./api/learn.ts";
export {
  type ComposeOptions,
  type Composition,
  compose,
  type MarkRetentionOptions,
  markRetention,
  type RetainOptions,
  retain,
} from "./api/compose.ts";
export { LoadbearingError } from "./engine/error.ts";
export type { Endpoint, ModelCall, ModelFunction, RunOptions } from "./api/options.ts";
export { confirmCases, type DeriveOptions, deriveCases, type WrittenCases } from "./api/cases.ts";
export { type DistillOptions, distill, type TestedText } from "./api/distill.ts";
export { type ClarifyOptions, clarify } from "./api/clarify.ts";
export {
  type CompareOptions,
  compare,
  type MapOptions,
  map,
  type RenderedReport,
  verify,
} from "./api/compare.ts";
