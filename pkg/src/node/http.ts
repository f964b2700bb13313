// Node 20's own fetch ignores proxy variables and gives up on a reply after 300 seconds; undici's need not.
import type { Dispatcher } from "undici";
import type { HttpRequest } from "../engine/host.ts";

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;
/** The engine keeps the time limit. */
const NO_TIMEOUTS = { headersTimeout: 0, bodyTimeout: 0 };

const dispatchers = new Map<string | undefined, Dispatcher>();

/** Follows `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY`. A server on this machine is always reached directly. */
export function proxyFor(url: URL, env = process.env): string | undefined {
  const variable = (name: string) => env[name] || env[name.toUpperCase()] || undefined;
  const port = url.port || (url.protocol === "https:" ? "443" : "80");
  const exempts = (entry: string) => {
    const [, host = "", entryPort = port] = entry.toLowerCase().match(/^\*?\.?(.*?)(?::(\d+))?$/) ?? [];
    return entry === "*" || (entryPort === port && `.${url.hostname}`.endsWith(`.${host}`));
  };
  if (
    LOOPBACK.test(url.hostname) ||
    variable("no_proxy")
      ?.split(/[\s,]+/)
      .some(exempts)
  )
    return undefined;
  const proxy = variable(url.protocol === "https:" ? "https_proxy" : "http_proxy");
  return proxy && !proxy.includes("://") ? `http://${proxy}` : proxy;
}

export async function post({ url, headers, body }: HttpRequest, signal: AbortSignal): Promise<Response> {
  const { Agent, ProxyAgent, fetch } = await import("undici");
  const proxy = proxyFor(new URL(url));
  const dispatcher =
    dispatchers.get(proxy) ??
    (proxy ? new ProxyAgent({ uri: proxy, ...NO_TIMEOUTS }) : new Agent(NO_TIMEOUTS));
  dispatchers.set(proxy, dispatcher);
  const response = await fetch(url, {
    method: "POST",
    headers,
    body,
    signal,
    dispatcher,
    redirect: "manual",
  });
  return response as unknown as Response;
}
