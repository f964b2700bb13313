// What each file of tests/bench receives: `export default async function (bench) { ... }`.
import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { cliPath, project } from "./cli.mjs";

const REPORT_PEAK = `data:text/javascript,${encodeURIComponent(
  'import { writeSync } from "node:fs"; process.on("exit", () => writeSync(3, String(process.resourceUsage().maxRSS)));',
)}`;

const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
const figure = (value) => String(value >= 100 ? Math.round(value) : Number(value.toPrecision(3)));

export class Bench {
  #rows = [];
  #cleanUps = [];
  allMet = true;

  /** As on a test's context, so that the helpers of tests/support take a bench too. */
  after(action) {
    this.#cleanUps.push(action);
  }

  async cleanUp() {
    for (const action of this.#cleanUps.splice(0).reverse()) await action();
  }

  project(files, options) {
    return project(this, files, options);
  }

  /** Median milliseconds of each named function. They take turns, so that noise falls on all alike. */
  async time(contenders, { runs = 15, warmUps = 2 } = {}) {
    const entries = Object.entries(contenders).map(([name, action]) => ({ name, action, times: [] }));
    for (let run = -warmUps; run < runs; run++) {
      for (const { action, times } of entries) {
        const start = performance.now();
        await action();
        if (run >= 0) times.push(performance.now() - start);
      }
    }
    return Object.fromEntries(entries.map(({ name, times }) => [name, median(times)]));
  }

  /** Runs a whole process in a project, with its bare environment, and insists on one of `codes`. */
  exec({ root, env }, program, args, { codes = [0] } = {}) {
    const stdio = ["ignore", "pipe", "pipe", "pipe"];
    const result = spawnSync(program, args, { cwd: root, env, stdio, encoding: "utf8", maxBuffer: 2 ** 30 });
    assert.ok(
      codes.includes(result.status),
      `${program} ${args.join(" ")}: ${result.error ?? result.stderr}`,
    );
    return result;
  }

  cli(where, args, options) {
    return this.exec(where, process.execPath, [cliPath, ...args], options);
  }

  /** One run of the CLI: `{ ms, megabytes, stdout, stderr }`, with its peak resident memory. */
  peak(where, args, options) {
    const start = performance.now();
    const result = this.exec(where, process.execPath, ["--import", REPORT_PEAK, cliPath, ...args], options);
    const { stdout, stderr, output } = result;
    return { ms: performance.now() - start, megabytes: Number(output[3]) / 1024, stdout, stderr };
  }

  /** As `peak`, for a run that needs this process to serve it meanwhile. */
  async peakAsync({ root, env }, args, { codes = [0] } = {}) {
    const start = performance.now();
    const stdio = ["ignore", "ignore", "pipe", "pipe"];
    const child = spawn(process.execPath, ["--import", REPORT_PEAK, cliPath, ...args], {
      cwd: root,
      env,
      stdio,
    });
    const [stderr, peak, [code]] = await Promise.all([
      text(child.stderr),
      text(child.stdio[3]),
      once(child, "close"),
    ]);
    assert.ok(codes.includes(code), `${args.join(" ")}: ${stderr}`);
    return { ms: performance.now() - start, megabytes: Number(peak) / 1024, stderr };
  }

  /**
   * Records a measurement. With `baseline` (the figure for `against`), `atMost` bounds their ratio;
   * without, it bounds `value`. A row with no `atMost` is for information.
   */
  row({ work, value, unit = "ms", against = "", baseline, atMost }) {
    const relative = baseline !== undefined;
    const met = atMost === undefined || (relative ? value / baseline : value) <= atMost;
    this.allMet &&= met;
    this.#rows.push([
      work,
      `${figure(value)} ${unit}`,
      relative ? `${against}: ${figure(baseline)} ${unit}` : against,
      relative ? `${figure(value / baseline)}×` : "",
      atMost === undefined ? "" : `${atMost}${relative ? "×" : ` ${unit}`}, ${met ? "met" : "MISSED"}`,
    ]);
  }

  unmeasured(work, reason) {
    this.allMet = false;
    this.#rows.push([work, "not measured", reason, "", ""]);
  }

  table() {
    const rows = [["Work", "Measured", "Against", "Ratio", "At most"], Array(5).fill("---"), ...this.#rows];
    return rows.map((cells) => `| ${cells.join(" | ")} |`).join("\n");
  }
}
