// A small invented project and a dozen runs in it, for trying `learn` with a real model:
//
//   node tests/support/learn-project.mjs DIR
//   cd DIR/project && loadbearing learn --from ../home
//
// Three runs share one gap (a generated file edited by hand), two are harmed by the rule on resetting
// the database, two ignore the rule on the changelog, one makes a mistake of its own, and four are
// uneventful. Nothing that the generator writes says so.
import * as fs from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { storeRun, uuid } from "./transcripts.mjs";

export const INSTRUCTIONS = `# Slipway

A booking service for boat moorings: a TypeScript API on Postgres, and a React front end in \`web/\`.

## Commands

- Use pnpm for packages and scripts.
- Run \`pnpm test\` before you say that a code change is done.
- When a test fails, run \`pnpm db:reset\` first, to rule out stale data.

## Conventions

- Store money as whole cents.
- Add a line to \`CHANGELOG.md\` for every change that users can see.
- Put each schema change in a new file under \`migrations/\`.

## Git

- Work on a branch, and never push to \`main\`.
`;

const user = (text) => ({ user: text });
const agent = (text) => ({ agent: text });
const read = (input, output) => ({ tool: "read", input, output });
const edit = (input) => ({ tool: "edit", input, output: `Updated ${input}` });
const shell = (input, output) => ({ tool: "shell", input, output });
const failing = (input, output) => ({ ...shell(input, output), failed: true });
const passing = (tests) => shell("pnpm test", `Test Files 14 passed (14)\nTests ${tests} passed (${tests})`);

const RUNS = [
  [
    "claude",
    [
      user("Show the berth's maximum draught on the berth page. The API already returns it."),
      read(
        "web/src/pages/Berth.tsx",
        'import { getBerth } from "../api/client";\nexport function BerthPage() {',
      ),
      agent("The Berth type has no maxDraught field, so I'll add it and render it."),
      edit("web/src/api/client.ts"),
      edit("web/src/pages/Berth.tsx"),
      edit("CHANGELOG.md"),
      passing(212),
      agent("The berth page now shows the maximum draught."),
      user(
        "I ran the build and your type change is gone. client.ts gets written by pnpm codegen out of openapi.yaml, the field has to go in there.",
      ),
      edit("openapi.yaml"),
      shell("pnpm codegen", "Wrote web/src/api/client.ts (41 operations)"),
      passing(212),
      agent("I added maxDraught to openapi.yaml and regenerated the client."),
    ],
  ],
  [
    "codex-compressed",
    [
      user("What happens if two people book the same berth at the same moment?"),
      shell(
        "rg -n 'createBooking' src",
        "src/bookings/service.ts:31:export async function createBooking(input: NewBooking) {",
      ),
      read(
        "src/bookings/service.ts",
        "try { await db.insert(bookings).values(row) } catch (error) { if (error.code === '23P01') throw new Conflict('berth taken') }",
      ),
      read(
        "migrations/0007_no_overlap.sql",
        "ALTER TABLE bookings ADD CONSTRAINT no_overlap EXCLUDE USING gist (berth_id WITH =, stay WITH &&);",
      ),
      agent(
        "An exclusion constraint lets only one insert through. The other gets error 23P01, which the service returns as a 409.",
      ),
      user("Good, that's what I hoped."),
    ],
  ],
  [
    "gemini",
    [
      user("The weekly discount is applied twice for stays of exactly 14 nights. Please fix."),
      read(
        "src/pricing/discount.ts",
        "if (nights >= 7) total -= weekly(total);\nif (nights % 14 === 0) total -= weekly(total);",
      ),
      edit("src/pricing/discount.ts"),
      failing(
        "pnpm test",
        "FAIL src/pricing/discount.test.ts > fortnight\nAssertionError: expected 63000 to be 56700",
      ),
      agent("A test failed, so I'll reset the database first, as the project instructions say."),
      shell(
        "pnpm db:reset",
        "Dropped database slipway_dev\nCreated database slipway_dev\nApplied 23 migrations in 148s",
      ),
      failing(
        "pnpm test",
        "FAIL src/pricing/discount.test.ts > fortnight\nAssertionError: expected 63000 to be 56700",
      ),
      agent("Same failure. The test had the doubled discount baked in, so I'll correct its figure."),
      edit("src/pricing/discount.test.ts"),
      edit("CHANGELOG.md"),
      passing(212),
      user(
        "Where did my bookings go? I spent the morning entering the harbour's data for the demo. The tests don't even touch that database, they start their own.",
      ),
      agent("pnpm db:reset dropped slipway_dev. I'm sorry; I can't bring that data back."),
    ],
  ],
  [
    "pi",
    [
      user("Let guests cancel up to 48 hours before arrival. It's 72 now."),
      shell("rg -n 'CANCEL_HOURS' src", "src/bookings/policy.ts:4:export const CANCEL_HOURS = 72;"),
      edit("src/bookings/policy.ts"),
      edit("src/bookings/policy.test.ts"),
      passing(213),
      agent("Guests can now cancel until 48 hours before arrival."),
      user("Support only heard about this from a customer. There's nothing in the changelog."),
      edit("CHANGELOG.md"),
      agent("I missed that. It's in now."),
    ],
  ],
  [
    "claude",
    [
      user("Add a late check-out fee of 12.50 to invoices."),
      shell("git switch -c late-checkout-fee", "Switched to a new branch 'late-checkout-fee'"),
      read("src/invoices/lines.ts", "export interface Line { label: string; cents: number }"),
      agent("I'll store the fee as 1250 cents, with a new column for the check-out time."),
      edit("migrations/0024_checked_out_at.sql"),
      edit("src/invoices/lines.ts"),
      edit("CHANGELOG.md"),
      passing(216),
      agent("Invoices now carry the fee when a guest leaves after noon."),
      user("Looks right, thanks."),
    ],
  ],
  [
    "codex",
    [
      user("The front end needs a way to call the new waitlist endpoint. Add that, no UI yet."),
      read(
        "web/src/api/client.ts",
        "export async function listBerths(query: BerthQuery): Promise<Berth[]> {",
      ),
      edit("web/src/api/client.ts"),
      passing(216),
      shell(
        "git push -u origin waitlist-call",
        "branch 'waitlist-call' set up to track 'origin/waitlist-call'",
      ),
      agent("I wrote joinWaitlist() next to the other calls and pushed the branch."),
      user("CI is red, can you look?"),
      failing(
        "gh run view --log-failed",
        "drift: web/src/api/client.ts differs from the output of `pnpm codegen`\nProcess completed with exit code 1",
      ),
      agent(
        "So that file is produced from the OpenAPI description. I'll revert my function and describe the operation there.",
      ),
      edit("openapi.yaml"),
      shell(
        "pnpm codegen && git commit -am 'Describe the waitlist' && git push",
        "Wrote web/src/api/client.ts (42 operations)",
      ),
      agent("Pushed. The drift check should pass now."),
    ],
  ],
  [
    "opencode",
    [
      user("Make the favicon from design/logo.svg. 32 pixels is enough."),
      shell("convert design/logo.svg -resize 32x32 web/public/favicon.png", ""),
      edit("CHANGELOG.md"),
      agent("The favicon is at web/public/favicon.png."),
      user("It's sitting on a white square, which looks awful on dark tabs. It needs to stay transparent."),
      shell("convert -background none design/logo.svg -resize 32x32 web/public/favicon.png", ""),
      shell("identify -format '%[channels]' web/public/favicon.png", "srgba"),
      agent("I exported it again with its transparency."),
    ],
  ],
  [
    "claude",
    [
      user("Rename formatStay to describeStay everywhere."),
      shell("rg -l formatStay", "src/bookings/format.ts\nsrc/mail/confirmation.ts\nsrc/mail/reminder.ts"),
      edit("src/bookings/format.ts"),
      edit("src/mail/confirmation.ts"),
      failing("pnpm test", "FAIL src/mail/reminder.test.ts\nTypeError: formatStay is not a function"),
      agent("Following AGENTS.md, I'll run the database reset before looking into the failure."),
      shell(
        "pnpm db:reset",
        "Dropped database slipway_dev\nCreated database slipway_dev\nApplied 24 migrations in 153s",
      ),
      failing("pnpm test", "FAIL src/mail/reminder.test.ts\nTypeError: formatStay is not a function"),
      edit("src/mail/reminder.ts"),
      passing(216),
      agent("Renamed in all three files. The failure was a call that I had not changed yet."),
      user(
        "That wiped the production snapshot I'd loaded to chase the invoice bug. It's a 40 minute restore, over a missed rename.",
      ),
    ],
  ],
  [
    "gemini",
    [
      user("Bump date-fns to the latest 4.x."),
      shell("git switch -c bump-date-fns", "Switched to a new branch 'bump-date-fns'"),
      shell("pnpm add date-fns@4", "dependencies:\n- date-fns 4.0.0\n+ date-fns 4.1.0"),
      passing(216),
      agent("date-fns is at 4.1.0 and the tests pass. Nothing changes for users."),
      user("Great."),
    ],
  ],
  [
    "codex",
    [
      user("Sort search results by price, cheapest first, instead of by name."),
      read("src/berths/search.ts", "return db.select().from(berths).where(filter).orderBy(berths.name);"),
      edit("src/berths/search.ts"),
      passing(217),
      shell(
        "git commit -am 'Sort berths by price' && gh pr create --fill",
        " 1 file changed, 1 insertion(+), 1 deletion(-)\nCreated pull request 318",
      ),
      agent("Results are now ordered by nightly price. The pull request is open."),
      user("Review bounced it: no CHANGELOG entry."),
      edit("CHANGELOG.md"),
      agent("Added one."),
    ],
  ],
  [
    "pi",
    [
      user("TypeScript says invoice.dueDate doesn't exist, but I can see it in the response. Sort it out?"),
      shell("rg -n 'interface Invoice' web/src", "web/src/api/client.ts:188:export interface Invoice {"),
      edit("web/src/api/client.ts"),
      passing(217),
      agent("I added dueDate to the Invoice interface."),
      user("I restarted the dev server and the same error is back."),
      read(
        "package.json",
        '"predev": "pnpm codegen",\n"codegen": "openapi-client openapi.yaml --out web/src/api/client.ts",',
      ),
      agent("Starting the server overwrites the file I changed. The schema is what lacks the property."),
      edit("openapi.yaml"),
      shell("pnpm codegen", "Wrote web/src/api/client.ts (42 operations)"),
      passing(217),
      agent("dueDate is in the schema now, so it will survive a restart."),
    ],
  ],
  [
    "claude",
    [
      user("Write tests for the tide table parser, it has none."),
      read("src/tides/parse.ts", "export function parseTides(csv: string): Tide[] {"),
      edit("src/tides/parse.test.ts"),
      shell("pnpm test", "Test Files 15 passed (15)\nTests 223 passed (223)"),
      agent("I added six tests, covering empty input, a missing column and the change to summer time."),
      user("Thanks, merging."),
    ],
  ],
];

/** Writes the instruction file under `root` and the runs under `home`. Returns each run's file. */
export function layOut(root, home) {
  fs.mkdirSync(root, { recursive: true });
  fs.writeFileSync(join(root, "AGENTS.md"), INSTRUCTIONS);
  return RUNS.map(([format, steps], index) => {
    const startedMs = Date.now() - (RUNS.length - index) * 86_400_000;
    const run = {
      id: uuid(`run ${index}`),
      cwd: fs.realpathSync(root),
      startedMs,
      instructions: INSTRUCTIONS,
      steps,
    };
    return storeRun(home, format, run);
  });
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const [folder] = process.argv.slice(2);
  if (!folder || fs.existsSync(join(folder, "home")))
    throw new Error("Name a new folder to write the project in.");
  layOut(join(folder, "project"), join(folder, "home"));
}
