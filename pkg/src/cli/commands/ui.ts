import { fileURLToPath } from "node:url";
import { serveSite } from "../../node/site.ts";
import { command } from "../command.ts";

/** The browser keeps projects by origin, so the same port finds the same work again. */
const USUAL_PORT = 4680;

export const ui = command({
  description:
    "Serves the web app on 127.0.0.1 until Ctrl-C. The server hands out the app's own files and nothing " +
    "else: your documents stay in the browser, which calls the model's endpoint directly.",
  options: { port: { type: "integer", help: `The port to listen on; 0 takes any free one (${USUAL_PORT})` } },
  async run(cli, _args, { port }) {
    const folder = fileURLToPath(new URL("./site", import.meta.url));
    const site = await serveSite(folder, port ?? USUAL_PORT).catch((fault) => {
      if (port !== undefined || fault.code !== "port-taken") throw fault;
      cli.note(
        `Port ${USUAL_PORT} is taken. Work saved in the browser under that port will not show on this one.`,
      );
      return serveSite(folder, 0);
    });
    cli.show({ text: `loadbearing is at ${site.url}`, json: JSON.stringify({ url: site.url }), exitCode: 0 });
    cli.note("Press Ctrl-C to stop.");
    await site.closed;
  },
});
