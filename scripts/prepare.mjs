// npm runs `prepare` before packing, and also after every install in a checkout. Only the first needs a
// build. An install from a git URL ends by packing its clone, under the name of the user's command.
const inOwnCheckout = process.env.INIT_CWD?.startsWith(process.cwd()) ?? false;
const packing = ["pack", "publish"].includes(process.env.npm_command);

if (packing || !inOwnCheckout) await import("./build.mjs");
