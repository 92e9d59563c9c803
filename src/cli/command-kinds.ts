import { type Command, Option } from "commander";
import type { ExitCode } from "./exit.ts";

type Run<Args extends unknown[]> = (...args: Args) => Promise<ExitCode>;

/** Loads a command only when it is run, so that help and small commands start quickly. */
export function lazily<Args extends unknown[]>(
  load: () => Promise<Run<Args>>,
): (...args: Args) => Promise<void> {
  return async (...args) => {
    process.exitCode = await (await load())(...args);
  };
}

export function localCommand(parent: Command, usage: string, description: string): Command {
  return parent.command(usage).description(description).option("--json", "print JSON");
}

/** A command that can call a server. */
export function remoteCommand(parent: Command, usage: string, description: string): Command {
  return localCommand(parent, usage, description)
    .addOption(new Option("--url <url>", "the server").env("SCOREGATE_URL").default("http://127.0.0.1:7420"))
    .addOption(new Option("--token <token>", "a token from the server's config").env("SCOREGATE_TOKEN"));
}
