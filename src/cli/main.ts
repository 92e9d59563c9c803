#!/usr/bin/env node
import { Refusal } from "../core/refusal.ts";
import { EXIT } from "./exit.ts";

// SIGHUP asks a server to read its config again, and would end one that is still loading, so this comes first.
if (process.argv[2] === "serve") process.on("SIGHUP", () => {});

const { CommanderError } = await import("commander");
const { createProgram } = await import("./program.ts");
const { followProxySettings } = await import("./proxy.ts");

// A reader such as `head` that has seen enough is no fault.
process.stdout.on("error", () => {});

try {
  await followProxySettings(process);
  await createProgram().parseAsync();
} catch (error) {
  // Never Node's own exit code of 1, which here means that a rollout was aborted.
  process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? EXIT.done : EXIT.badInput;
  if (!(error instanceof CommanderError)) {
    console.error(error instanceof Refusal ? error.message : error);
    if (process.argv.includes("--json")) console.log(JSON.stringify({ error: (error as Error).message }));
  }
}
