import { command } from "../command.ts";

export const verify = command({
  args: ["REPORT", "[FILE]"],
  description:
    "Rechecks a report's hashes, sizes, quotes and verdicts, offline. REPORT is its .json, .html or .md file, " +
    "or a share link. With FILE, that must be the report's original or its candidate. Exits 3 on a mismatch.",
  examples: ["loadbearing verify AGENTS-distillation-report.html AGENTS.md"],
  run: (cli, [report, file], _flags) =>
    cli.run("verify", {
      ...(/^https?:\/\/.*#/s.test(report) ? { link: report } : { path: cli.path(report) }),
      file: file && cli.path(file),
    }),
});
