// The public API. Each area keeps its functions in `api/`.
export { LoadbearingError } from "./engine/error.ts";
