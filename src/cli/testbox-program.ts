import type { Command } from "commander";
import { lazily, localCommand, remoteCommand } from "./command-kinds.ts";

const CONFIG_HELP = "the config whose panel judges a replay (default: scoregate.yaml)";
const OUT_HELP = "the folder for report.html (default: a temporary one)";

/** The commands that prove a change before it is merged. */
export function addTestboxCommands(program: Command): void {
  const starting = (parent: Command, usage: string, description: string): Command =>
    remoteCommand(parent, usage, description)
      .option("--file <file>", "the manifest (default: testbox.yaml)")
      .option("--against <ref>", "also run this commit, and show before beside after")
      .option("--config <file>", CONFIG_HELP);

  starting(program, "prove", "start a testbox, run its checks, write the report, and stop it")
    .option("--out <folder>", OUT_HELP)
    .option("--pr <number>", "put the evidence on this pull request; needs GITHUB_TOKEN")
    .option("--plan", "show or post the checks alone, and start nothing")
    .addHelpText("after", "\nExit codes: 0 proved; 1 failed; 2 could not run; 3 unclear.")
    .action(lazily(async () => (await import("./commands/prove.ts")).proveCommand));

  const testbox = program
    .command("testbox")
    .description("prove in parts, with a testbox that stays up between tries");
  const running = (usage: string, description: string): Command =>
    localCommand(testbox, usage, description)
      .option("--id <id>", "the testbox, if several are up")
      .option("--file <file>", "its manifest, if that is not under the working folder");
  const commands = (): Promise<typeof import("./commands/testbox.ts")> => import("./commands/testbox.ts");

  starting(testbox, "up", "start the stores and the services")
    .option("--idle <duration>", "stop after this long without use", "30m")
    .action(lazily(async () => (await commands()).up));
  running("status", "show the testboxes that are up, with their addresses").action(
    lazily(async () => (await commands()).status),
  );
  running("exec <command...>", "run a command with the aliases; put -- before it").action(
    lazily(async () => (await commands()).exec),
  );
  running("logs [name]", "show the end of a service's or a store's log").action(
    lazily(async () => (await commands()).logs),
  );
  running(
    "check [checks...]",
    "take in your edits, and run all checks, or those with these numbers or claims",
  )
    .option("--out <folder>", OUT_HELP)
    .action(lazily(async () => (await commands()).check));
  running("down", "stop a testbox, and delete its copy and its stores")
    .option("--all", "every one that is up here")
    .action(lazily(async () => (await commands()).down));

  remoteCommand(
    program,
    "mcp",
    "serve the testbox and a server's tickets as tools for a coding agent, over stdio",
  )
    .option("--config <file>", CONFIG_HELP)
    .action(lazily(async () => (await import("./commands/mcp.ts")).mcp));

  const cases = program
    .command("cases")
    .description("keep conversations that went wrong, to replay in a testbox");
  remoteCommand(cases, "keep <ticket>", "keep a ticket's worst transcripts as cases on the server").action(
    lazily(async () => (await import("./commands/cases.ts")).keepCases),
  );
}
