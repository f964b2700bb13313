import type { ErrorKind } from "#types";

/** Every failure of this package. Match on `kind` and `code`; `message` names the cause and the next step. */
export class LoadbearingError extends Error {
  override readonly name = "LoadbearingError";
  /** `internal` is a bug in loadbearing. */
  readonly kind: ErrorKind | "internal";
  readonly code: string;

  constructor(kind: ErrorKind | "internal", code: string, message: string, options?: { cause: unknown }) {
    super(message, options);
    this.kind = kind;
    this.code = code;
  }
}

export function usageError(message: string): LoadbearingError {
  return new LoadbearingError("usage", "usage", message);
}

export function cancelledError(cause?: unknown): LoadbearingError {
  return new LoadbearingError("cancelled", "cancelled", "Cancelled.", { cause });
}

/** The innermost message: fetch, for one, hides `ECONNREFUSED` behind "fetch failed". */
export function describe(fault: unknown): string {
  if (fault instanceof AggregateError && fault.errors.length > 0) return describe(fault.errors[0]);
  if (!(fault instanceof Error)) return String(fault);
  return fault.cause instanceof Error ? describe(fault.cause) : fault.message;
}
