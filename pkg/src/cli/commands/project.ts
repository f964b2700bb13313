import { command } from "../command.ts";

export const exportProject = command({
  args: ["[FILE...]"],
  description:
    "Writes one file that the web app, or `loadbearing import` elsewhere, can carry on from: every " +
    "document that has cases, each FILE, the files they import, and the cases, proposals and saved " +
    "model calls in .loadbearing/. It holds no endpoint setting and no key.",
  options: { output: { type: "path", short: "o", help: "The file to write (loadbearing-project.json)" } },
  examples: ["loadbearing export AGENTS.md"],
  run: (cli, files, { output }) =>
    cli.run("export", {
      files: files.map((file) => cli.path(file)),
      output: output ?? cli.path("loadbearing-project.json"),
    }),
});

export const importProject = command({
  args: ["FILE"],
  description:
    "Adds an exported project to this one. It writes instruction files and .loadbearing/ only, all or " +
    "none, and never sets an endpoint. A run with the same endpoint and model then replays the saved calls.",
  options: {
    "dry-run": { type: "boolean", help: "Say what would be written, and write nothing" },
    overwrite: { type: "boolean", help: "Replace files that differ, keeping a backup of each" },
  },
  examples: ["loadbearing import loadbearing-project.json --dry-run"],
  run: (cli, [file], flags) =>
    cli.run("import", { file: cli.path(file), overwrite: flags.overwrite, dry_run: flags["dry-run"] }),
});
