import { existsSync } from "node:fs";
import { attempt, fail, say, which } from "./system.mjs";

const NAMES = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"];
const MAC_CHROME = "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome";

/** `CHROMIUM`, else a browser on PATH, else the one that Playwright keeps in its own cache. */
export async function findChromium() {
  const { chromium } = await import("playwright-core");
  const candidates = [process.env.CHROMIUM, ...NAMES.map(which), MAC_CHROME, chromium.executablePath()];
  return candidates.find((path) => path && existsSync(path));
}

/** Sets `CHROMIUM` for the tests, installing a browser if there is none. */
export async function ensureChromium() {
  if (!(await findChromium())) {
    say("Installing Chromium for the browser tests");
    if (process.getuid?.() === 0 && which("apt-get")) {
      const env = { ...process.env, DEBIAN_FRONTEND: "noninteractive" };
      attempt("apt-get", ["update", "-qq"], { env });
      attempt("apt-get", ["install", "-y", "-qq", "--no-install-recommends", "chromium"], { env });
    } else {
      attempt("playwright-core", ["install", "chromium", "--no-shell"]);
    }
  }
  process.env.CHROMIUM =
    (await findChromium()) ??
    fail("The browser tests need Chromium. Install it, or set CHROMIUM to its path.");
}
