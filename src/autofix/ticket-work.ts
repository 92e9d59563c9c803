import type { QueuedTicket } from "../core/fix/queued-ticket.ts";
import type { TicketEvidence } from "../core/fix/ticket-evidence.ts";
import { oneLine, printable, startOf } from "../core/text/excerpts.ts";
import { toMs } from "../core/time/duration.ts";
import type { Variables } from "../local/environment.ts";
import { type Finished, inShell } from "../local/program.ts";
import type { RemoteOptions } from "../local/remote.ts";
import type { CheckoutFacts } from "./checkout.ts";
import type { AutofixConfig } from "./config.ts";
import type { LeakGuard } from "./guardrails/leak-guard.ts";
import type { PrivateGit } from "./private-git.ts";
import type { ListedVariables } from "./variables.ts";
import type { Workspace } from "./workspace.ts";

const REASON_CHARACTERS = 900;

/** What a run has read before it takes a ticket, and so before any agent has run. */
export interface RunSettings {
  checkout: CheckoutFacts;
  config: AutofixConfig;
  variables: ListedVariables;
  tokens: Variables;
  server: RemoteOptions;
  signal: AbortSignal;
  /** Tells the person who is watching. */
  say(message: string): void;
}

/** All that the steps of an attempt work with. */
export interface TicketWork extends RunSettings {
  ticket: QueuedTicket;
  evidence: TicketEvidence;
  repository: PrivateGit;
  /** The commit that the faulty replies came from, as nearly as is known. */
  faultyCommit: string;
  /** The evidence folder, by file name. */
  files: Record<string, string>;
  guard: LeakGuard;
}

/** Why a step gave no result. Only the reason goes on the ticket. */
export interface StepFailure {
  reason: string;
  /** What a program printed. */
  output?: string;
  /** The change that was turned down. */
  diff?: string;
}

/** A reason as the server takes it: one printable line. */
export function boundedReason(reason: string): string {
  return startOf(oneLine(printable(reason)), REASON_CHARACTERS);
}

/** The machine is not fit for the work, whatever the ticket is. That does not use up an attempt. */
export class SetupFailure extends Error implements StepFailure {
  readonly reason: string;
  readonly output: string;

  constructor(reason: string, output: string) {
    super(reason);
    this.reason = reason;
    this.output = output;
  }
}

/** Runs `setup` or one of the `checks`, with the variables that the coding agent has. */
export function runCommand(
  { config, variables }: RunSettings,
  { scratch, folder, env }: Workspace,
  command: string,
): Promise<Finished> {
  const timeoutMs = toMs(config.timeout);
  return scratch.run({ argv: inShell(command), cwd: folder, env: { ...env, ...variables.agent }, timeoutMs });
}

/** For a workspace at the checkout's own commit. */
export async function setUpUnchanged(work: TicketWork, workspace: Workspace): Promise<void> {
  if (!work.config.setup) return;
  const { code, description, output } = await runCommand(work, workspace, work.config.setup);
  if (code !== 0) throw new SetupFailure(`setup ${description}, before anything had been changed.`, output);
}
