// What wasm-bindgen makes of `web/src`.

export default function start(): Promise<unknown>;

/** `headers` is JSON: a list of pairs. */
export function post(url: string, headers: string, body: string, signal: AbortSignal): Promise<Response>;
