import assert from "node:assert/strict";
import { test } from "node:test";
import { uploads, workbench } from "./support/browser.mjs";

const open = workbench();

const GUIDE = `# Orchard

## Style

Don't use default exports.

Put new helpers in the appropriate folder.

## Release

Never tag from a dirty tree. We shipped a broken build that way last March.
`;

const editor = (app) => app.field("Document");
const underlined = (app, kind) => app.screen.locator(`.finding.${kind}`);
const saved = (app) => app.page.locator(".save-state", { hasText: /^Saved$/ }).waitFor();

async function append(app, text) {
  await editor(app).press("ControlOrMeta+End");
  await app.page.keyboard.insertText(text);
}

async function bytesOf(app, path) {
  await app.go("project");
  return (await app.download(app.button(`Download ${path}`))).bytes;
}

test("findings are underlined as you type, without the engine, and a battle-scar is marked apart", async (t) => {
  const app = await open(t);
  const requests = [];
  app.page.on("request", (request) => requests.push(request.url()));
  await app.audit("welcome");
  await app.button("Start a new one").click();
  await editor(app).pressSequentially("Don't use tabs.");
  assert.deepEqual(await underlined(app, "info").allInnerTexts(), ["Don't use tabs."]);

  await editor(app).fill(GUIDE);
  assert.deepEqual(await underlined(app, "warn").allInnerTexts(), ["Never tag from a dirty tree."]);
  await underlined(app, "ask").hover();
  assert.match(await app.page.getByRole("tooltip").innerText(), /Only the author knows/);
  await app.sees(`${GUIDE.length} characters`);
  await app.audit("write");
  assert.deepEqual(requests, []);
});

test("the list of findings leads the keyboard to each line", async (t) => {
  const app = await open(t, { files: { "AGENTS.md": GUIDE } });
  await app.button("Battle-scar 1").press("Enter");
  await app.screen.getByRole("list", { name: "Findings" }).getByRole("button").press("Enter");
  await app.page.keyboard.type("Mind: ");
  assert.match(await app.read("AGENTS.md"), /^Mind: Never tag/m);
});

test("underlines fall on the right words after emoji and CRLF, and the endings are kept", async (t) => {
  const text = "# 🍎🍎\r\n\r\nCafé is fine.\r\n\r\nUse 🍐 here. Don't use tabs.\r\n";
  const app = await open(t, { files: { "AGENTS.md": text } });
  assert.deepEqual(await underlined(app, "info").allInnerTexts(), ["Don't use tabs."]);
  await append(app, "One.");
  await app.page.keyboard.press("Enter");
  await app.page.evaluate(() => navigator.clipboard.writeText("Two.\nThree."));
  await app.page.keyboard.press("ControlOrMeta+V");
  await app.sees("Three.");
  assert.equal(await app.read("AGENTS.md"), `${text}One.\r\nTwo.\r\nThree.`);
});

test("a file keeps its encoding until its text no longer fits it", async (t) => {
  const utf16 = (text) => Buffer.from(`\ufeff${text}`, "utf16le");
  const app = await open(t, {
    files: { "wide.md": utf16("Café\n"), "old.md": Buffer.from("Café\n", "latin1") },
  });
  await append(app, "🍎");
  await app.page.getByText("old.md is now UTF-8").waitFor();
  await app.page.getByRole("button", { name: "wide.md" }).click();
  await append(app, "🍎");
  assert.deepEqual(await bytesOf(app, "wide.md"), utf16("Café\n🍎"));
  assert.deepEqual(await bytesOf(app, "old.md"), Buffer.from("Café\n🍎"));
});

test("the size shows where a client stops reading", async (t) => {
  const filler = "The orchard has many rows of trees.\n\n".repeat(900);
  const app = await open(t, { files: { "AGENTS.md": `# Rows\n\n${filler}# Last\n\nRun the tests.\n` } });
  await app.sees(/It stops reading at line .* in “Rows”/);
  await app.sees("of 32,768 bytes");
  await app.select("Limits of").selectOption("claude");
  await app.sees("of 200 lines");
});

test("pasted, dropped and opened files become documents, and survive a reload", async (t) => {
  const app = await open(t);
  await app.page.evaluate(() => navigator.clipboard.writeText("Pasted."));
  await app.page.keyboard.press("ControlOrMeta+V");
  await editor(app).waitFor();
  const dataTransfer = await app.page.evaluateHandle(() => {
    const data = new DataTransfer();
    data.items.add(new File(["Dropped."], "AGENTS.md"));
    return data;
  });
  await editor(app).dispatchEvent("drop", { dataTransfer });
  await app.sees("Dropped.");
  await app.page
    .getByLabel("Open", { exact: true })
    .setInputFiles(uploads({ "logo.png": Buffer.from([0x89, 0, 0]) }));
  assert.match(await app.page.getByRole("alert").innerText(), /logo\.png.*cannot be read as text/);
  await saved(app);
  await app.page.reload();
  await app.sees("Dropped.");
  assert.deepEqual([await app.read("AGENTS.md"), await app.read("2/AGENTS.md")], ["Pasted.", "Dropped."]);
});

test("a document can be renamed and deleted", async (t) => {
  const app = await open(t, { files: { "a.md": "A.", "b.md": "B." }, route: "project" });
  const answers = ["b.md", "docs/SKILL.md", ""];
  app.page.on("dialog", (dialog) => dialog.accept(answers.shift()));
  await app.button("Rename a.md").click();
  assert.match(await app.page.getByRole("alert").innerText(), /is taken/);
  await app.button("Rename a.md").click();
  await app.button("Delete b.md").click();
  assert.deepEqual(await Promise.all(["a.md", "b.md", "docs/SKILL.md"].map((path) => app.read(path))), [
    undefined,
    undefined,
    "A.",
  ]);
});

test("with a refused store the text stays, and can be taken out", async (t) => {
  const before = () => {
    for (const name of ["indexedDB", "localStorage"]) {
      Object.defineProperty(window, name, {
        get() {
          throw new DOMException("Denied", "SecurityError");
        },
      });
    }
  };
  const app = await open(t, { before, files: { "AGENTS.md": "One." } });
  await append(app, " Two.");
  assert.match(await app.page.getByRole("alert").innerText(), /refuses to store/);
  assert.equal(String(await bytesOf(app, "AGENTS.md")), "One. Two.");

  const [warning] = await Promise.all([
    app.page.waitForEvent("dialog"),
    app.page.close({ runBeforeUnload: true }),
  ]);
  assert.equal(warning.type(), "beforeunload");
  await warning.accept();
});

test("a full store keeps the user's text ahead of the journal, and catches up once there is room", async (t) => {
  const app = await open(t);
  const devtools = await app.page.context().newCDPSession(app.page);
  const origin = new URL(app.url).origin;
  await devtools.send("Storage.overrideQuotaForOrigin", { origin, quotaSize: 300_000 });
  await app.openFiles({ "AGENTS.md": "One." });
  await app.page.evaluate(async () => {
    const noise = Uint8Array.from({ length: 2_000_000 }, () => Math.random() * 256);
    (await import("./bridge.js")).projectWrite(".loadbearing/journal/large.json", noise);
  });
  await append(app, " Two.");
  assert.match(await app.page.getByRole("alert").innerText(), /storage is full/);
  await (await app.secondTab("write")).sees("One. Two.");

  await devtools.send("Storage.overrideQuotaForOrigin", { origin });
  await saved(app);
  assert.equal(await app.page.getByRole("alert").count(), 0);
});

test("a second tab follows the first", async (t) => {
  const first = await open(t, { files: { "AGENTS.md": "One." } });
  await saved(first);
  const second = await first.secondTab("write");
  await append(second, " Two.");
  await first.sees("One. Two.");
  await append(first, " Three.");
  await second.sees("One. Two. Three.");
});

test("a tab that is still loading takes up what another saves meanwhile", async (t) => {
  const first = await open(t, { files: { "AGENTS.md": "One." } });
  await saved(first);
  const context = first.page.context();
  // The new tab reads the store, and gets its answer only after news of the next save.
  await context.addInitScript(() => {
    const { getAll } = IDBObjectStore.prototype;
    IDBObjectStore.prototype.getAll = function () {
      const [request, held] = [getAll.call(this), {}];
      const news = new BroadcastChannel(this.transaction.db.name);
      news.onmessage = () => setTimeout(() => Object.assign(held, { result: request.result }).onsuccess());
      request.onsuccess = () => console.info("read");
      return held;
    };
  });
  const read = context.waitForEvent("console", (message) => message.text() === "read");
  const second = first.secondTab("write");
  await read;
  await append(first, " Two.");
  await (await second).sees("One. Two.");
});

test("when two tabs change one file at once, both versions are kept", async (t) => {
  // Neither tab hears of the other's change before it saves its own.
  const before = () => Object.assign(BroadcastChannel.prototype, { postMessage() {} });
  const first = await open(t, { before, files: { "AGENTS.md": "Base." } });
  await saved(first);
  const second = await first.secondTab("write");
  await append(first, " First.");
  await saved(first);
  await append(second, " Second.");
  await second.page.getByText("kept as other-tab/AGENTS.md").waitFor();
  const third = await first.secondTab("write");
  assert.deepEqual(
    [await third.read("AGENTS.md"), await third.read("other-tab/AGENTS.md")],
    ["Base. Second.", "Base. First."],
  );
});
