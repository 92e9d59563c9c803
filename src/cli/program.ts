import { Command, Option } from "commander";
import type { Action } from "../core/decide/rollout/actions.ts";
import { VERSION } from "../core/version.ts";
import { lazily, localCommand, remoteCommand } from "./command-kinds.ts";
import { addTestboxCommands } from "./testbox-program.ts";

const ACTIONS: Record<Action, string> = {
  pause: "keep the weight where it is; an abort still gets through",
  resume: "carry on after a pause",
  approve: "let a rollout into a step that waits for a person",
  abort: "send all traffic back to the baseline",
  retry: "roll an ended variant out again, from the first step",
  promote: "make the canary the baseline, skipping the gate; needs --note",
  keep: "keep a baseline that has regressed, so that it no longer asks for a person; needs --note",
};

const POLICY_HELP = "a file, or default, fixed-window, low-traffic, strict or try";

const MISSING_HELP = "a score that marks a failed judgment, such as -1; repeatable";
const WHERE_HELP = "use only the rows with this value, such as metric=correctness; repeatable";

function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

export function createProgram(): Command {
  const program = new Command("scoregate")
    .description("A canary controller for AI agents: judge scores decide whether a new variant goes on.")
    .version(VERSION)
    .exitOverride()
    .addHelpText(
      "after",
      "\nExit codes: 0 done, promoted or proved; 1 aborted or failed; 2 bad input or no connection; 3 undecided or superseded.",
    );
  const local = (usage: string, description: string): Command => localCommand(program, usage, description);
  const remote = (usage: string, description: string): Command => remoteCommand(program, usage, description);

  local("demo", "run the real server against a simulated agent").action(
    lazily(async () => (await import("./commands/demo.ts")).demo),
  );
  local("serve", "run the controller")
    .option("--config <file>", "the config (default: scoregate.yaml, if there is one)")
    .option("--host <host>", "the address to listen on (default: 127.0.0.1)")
    .option("--port <port>", "the port to listen on (default: 7420)")
    .option("--database <database>", "a SQLite file or a postgres:// URL (default: scoregate.db)")
    .option("--frozen", "after a restore: end every canary and freeze all agents, before serving anything")
    .action(lazily(async () => (await import("./commands/serve.ts")).serve));

  local("check", "validate the config, and try the database and each service that it names")
    .option("--config <file>", "the config (default: scoregate.yaml, if there is one)")
    .action(lazily(async () => (await import("./commands/check.ts")).check));

  remote("start <agent> <variant>", "start a rollout")
    .option("--baseline <id>", "the variant that the agent runs now; needed the first time")
    .option("--variant-config <file>", "the variant's config, as YAML or JSON")
    .option("--baseline-config <file>", "the baseline's config, the first time")
    .option("--policy <policy>", `${POLICY_HELP} (default: the agent's last)`)
    .option("--commit <sha>", "the commit that the variant came from")
    .option("--source-url <url>", "a link to the change")
    .option("--now", "replace the live rollout instead of queueing behind it")
    .option("--go-back", "the variant is the baseline: end the live and queued rollouts")
    .option("--wait", "follow the rollout to its end")
    .action(lazily(async () => (await import("./commands/start.ts")).start));
  remote("list [agent]", "list the agents, or one agent's rollouts").action(
    lazily(async () => (await import("./commands/list.ts")).list),
  );
  remote("status <agent> [variant]", "show a rollout and what it waits for")
    .option("--ticket", "print its ticket in full")
    .action(lazily(async () => (await import("./commands/status.ts")).status));
  remote("wait <agent> [variant]", "follow a rollout to its end")
    .option("--timeout <duration>", "stop waiting after this long, such as 30m")
    .action(lazily(async () => (await import("./commands/wait.ts")).wait));
  for (const [action, description] of Object.entries(ACTIONS)) {
    const command = remote(`${action} <agent> [variant]`, description)
      .option("--note <text>", "why, for the record")
      .action(lazily(async () => (await import("./commands/actions.ts")).actionCommand(action as Action)));
    if (action === "retry")
      command.option("--policy <policy>", `${POLICY_HELP} (default: the same as before)`);
  }
  remote(
    "revert <agent> [variant]",
    "go back to the previous baseline at once, if the variant is the current one",
  )
    .option("--note <text>", "why, for the record")
    .action(lazily(async () => (await import("./commands/actions.ts")).revert));
  remote("freeze [agent]", "let nothing start or climb, for one agent or all; rollbacks still happen")
    .requiredOption("--note <text>", "why, for the record")
    .option("--until <time>", "when it ends by itself, such as 3d or 2027-01-04T09:00")
    .action(lazily(async () => (await import("./commands/freeze.ts")).freeze));
  remote("unfreeze [agent]", "lift an agent's freeze, or the freeze of all agents")
    .option("--note <text>", "why, for the record")
    .action(lazily(async () => (await import("./commands/freeze.ts")).unfreeze));
  remote("erase", "erase one user's id, errors and transcripts from every agent")
    .requiredOption("--subject <id>", "the user, as the agents report it")
    .action(lazily(async () => (await import("./commands/erase.ts")).erase));
  remote("remove <agent>", "delete an agent that has no live rollout, with all its history")
    .option("--note <text>", "why, for the record")
    .action(lazily(async () => (await import("./commands/erase.ts")).remove));
  remote("audit [agent]", "show who did what, newest first")
    .option("--actor <name>", "only what this token or person did")
    .option("--action <action>", "only one kind, such as start, export or refused")
    .option("--limit <n>", "how many entries to show", "50")
    .action(lazily(async () => (await import("./commands/audit.ts")).audit));
  remote("jobs", "show the tickets and alerts that have not gone out, and why")
    .option("--retry", "send the failed and the waiting ones now")
    .action(lazily(async () => (await import("./commands/jobs.ts")).jobs));

  remote("triage", "run triage now: find and score faults, file the worst, verify fixes")
    .option("--dry-run", "only say what it would do")
    .action(lazily(async () => (await import("./commands/triage.ts")).triage));

  const autofix = (usage: string, description: string): Command =>
    remote(usage, description)
      .option("--dry-run", "do everything but push and post")
      .option("--out <folder>", "keep each ticket's evidence here; it can hold users' words")
      .addHelpText(
        "after",
        "\nIt reads autofix.yaml. Exit codes: 0 done; 2 bad input or no connection; 3 something was left undone.",
      );
  autofix(
    "investigate [ticket]",
    "find the cause of a ticket, or of the three most urgent, and comment on it",
  ).action(lazily(async () => (await import("./commands/autofix.ts")).autofixCommand("investigate")));
  autofix("fix [ticket]", "investigate, and draft a pull request where the cause is plain")
    .addOption(
      new Option("--prepare", "leave the drafts on the server; needs no GitHub token").conflicts("dryRun"),
    )
    .addOption(
      new Option("--publish", "only push the drafts that wait there; runs nobody's code").conflicts([
        "dryRun",
        "prepare",
        "out",
      ]),
    )
    .action(lazily(async () => (await import("./commands/autofix.ts")).autofixCommand("fix")));

  addTestboxCommands(program);

  local(
    "analyze <file> [canary-file]",
    "read the rule once on a CSV or JSON export, or on one for each variant",
  )
    .option("--baseline <id>", "the baseline's variant in the file")
    .option("--canary <id>", "the canary's variant in the file")
    .option("--policy <policy>", POLICY_HELP)
    .option("--column <field=name>", "a column's name in the file, such as score=value; repeatable", collect)
    .option("--where <column=value>", WHERE_HELP, collect)
    .option("--missing <score>", MISSING_HELP, collect)
    .action(lazily(async () => (await import("./commands/analyze.ts")).analyzeCommand));
  local("judge <file>", "grade transcripts from a JSON Lines file with the config's panel")
    .option("--config <file>", "the config (default: scoregate.yaml, if there is one)")
    .option("--rubrics <folder>", "rubrics to try instead of the config's")
    .action(lazily(async () => (await import("./commands/judge.ts")).judge));
  local("simulate", "tell what a policy will do: false aborts, misses, users exposed, time needed")
    .option("--policy <policy>", POLICY_HELP)
    .option("--scores <file>", "an export of your own scores to draw from")
    .option("--baseline <id>", "use only this variant's rows of the export")
    .option("--column <field=name>", "a column's name in the export; repeatable", collect)
    .option("--where <column=value>", WHERE_HELP, collect)
    .option("--missing <score>", MISSING_HELP, collect)
    .option("--replies-per-day <n>", "the agent's traffic", "50000")
    .option("--subjects <n>", "distinct users or threads", "20000")
    .option("--icc <list>", "correlations between one subject's scores", "0.1,0.3")
    .option("--drops <list>", "true drops to try (default: none, and four around the limit)")
    .option("--from-step <percent>", "the canary is no worse until this step", "0")
    .option("--guardrails", "try the guardrails, on canaries that are worse in other ways than their average")
    .option("--worlds", "try traffic, harms and reporting on which a gate easily goes wrong")
    .option("--combinations", "try random combinations of a population, a harm and a flaw in the reporting")
    .option("--runs <n>", "ladders for each case", "200")
    .option("--seed <n>", "the same seed gives the same figures", "1")
    .action(lazily(async () => (await import("./commands/simulate.ts")).simulateCommand));
  return program;
}
