// Small services of the browser that are shorter to reach from here than from Rust.

/** Separates the stores of two copies of the site on one origin. */
export const storeName = `loadbearing:${new URL(".", import.meta.url).pathname}`;

export function download(name: string, bytes: Uint8Array): void {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([bytes.slice()], { type: "application/octet-stream" }));
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

export async function copyText(text: string): Promise<boolean> {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    return false;
  }
}

export function readPreference(key: string): string | undefined {
  try {
    return localStorage.getItem(`${storeName}${key}`) ?? undefined;
  } catch {
    return undefined;
  }
}

/** Whether the browser kept it. No value removes the preference. */
export function writePreference(key: string, value: string | undefined): boolean {
  try {
    if (value === undefined) localStorage.removeItem(`${storeName}${key}`);
    else localStorage.setItem(`${storeName}${key}`, value);
    return true;
  } catch {
    return false;
  }
}

const headings = (frame: HTMLIFrameElement) => [...(frame.contentDocument?.querySelectorAll("h2") ?? [])];

/** Keeps a frame as tall as its page, so that the two scroll as one. Gives the page's headings. */
export function fitFrame(frame: HTMLIFrameElement): string[] {
  const page = frame.contentDocument?.documentElement;
  if (!page) return [];
  new ResizeObserver(() => {
    requestAnimationFrame(() => {
      if (page.offsetHeight > 0) frame.style.height = `${page.offsetHeight + 2}px`;
    });
  }).observe(page);
  // A framed page resolves `#part` against the address of this one, and would load it.
  page.addEventListener("click", (event) => {
    const target = (event.target as Element).closest("a")?.getAttribute("href");
    if (!target) return;
    event.preventDefault();
    if (target.startsWith("#")) page.ownerDocument.getElementById(target.slice(1))?.scrollIntoView();
  });
  return headings(frame).map((heading) => heading.textContent ?? "");
}

export function revealHeading(frame: HTMLIFrameElement, index: number): void {
  const heading = headings(frame)[index];
  if (!heading) return;
  heading.tabIndex = -1;
  heading.focus({ preventScroll: true });
  heading.scrollIntoView();
}

export function focus(selector: string): void {
  requestAnimationFrame(() =>
    document.querySelector<HTMLElement>(`.screen:not([hidden]) ${selector}`)?.focus(),
  );
}

/** Moves focus to the heading of the screen on show, as loading a page would. */
export function focusScreen(): void {
  requestAnimationFrame(() => {
    scrollTo(0, 0);
    const focused = document.activeElement;
    if (focused?.closest(".screen:not([hidden])")) return;
    document.querySelector<HTMLElement>(".screen:not([hidden]) h1")?.focus({ preventScroll: true });
  });
}

/** The page's wasm has trapped. Saving does not depend on it, so the text so far is kept. */
export function crashed(cause: string): void {
  console.error(cause);
  const notice = document.createElement("p");
  notice.className = "notice bad";
  notice.role = "alert";
  notice.textContent = `The workbench has stopped. Reload the page to go on, and please report this bug: ${cause}`;
  document.body.prepend(notice);
}
