// Runs a command with SEARCH_URL set to the stand-in for the base. A real base is already running.

import { spawn } from "node:child_process";
import { startSearch } from "./search.js";

const [program, ...args] = process.argv.slice(2);
const env = { ...process.env, SEARCH_URL: await startSearch() };
// The command gets Ctrl-C too, and is given the time to clean up.
process.on("SIGINT", () => {});
spawn(program, args, { env, stdio: "inherit" }).on("exit", (code) => process.exit(code ?? 1));
