import type { Prerequisite } from "../core/fix/attempt.ts";
import { type NextStep, nextStep, type RunIntent } from "../core/fix/next-step.ts";
import type { QueuedTicket } from "../core/fix/queued-ticket.ts";
import { matchGlobs } from "../core/parsing/globs.ts";
import { messageOf, Refusal } from "../core/refusal.ts";
import type { RemoteOptions } from "../local/remote.ts";
import { checkPreset } from "./agent/check-preset.ts";
import { attemptTicket } from "./attempt-ticket.ts";
import { readCheckout } from "./checkout.ts";
import { type AutofixConfig, CONFIG_FILE, readAutofixConfig } from "./config.ts";
import { findDestination } from "./git-remote.ts";
import type { Item, ItemResult } from "./item.ts";
import { checkIsPushed, checkTestbox, findAbsentCommits, makeOutFolder, notPushed } from "./preflight.ts";
import { type Publisher, publish } from "./publish.ts";
import { type AutofixServer, connectAutofix, unrecordedAttempt } from "./server.ts";
import type { RunSettings } from "./ticket-work.ts";
import { ownTokens, readListedVariables } from "./variables.ts";

const MAX_TICKETS = 3;
const AGENTS_NAMED = 5;

const STATE_WORDS = {
  "in-review": "is in review",
  closed: "is closed",
  "left-alone": "was cancelled, deleted or moved",
};

export interface RunRequest {
  task: RunIntent["task"];
  /** `whole` prepares drafts and publishes them. A dry run only prepares, and stores nothing. */
  mode: "whole" | "dry-run" | "prepare" | "publish";
  ticket: string | undefined;
  out: string | undefined;
  server: RemoteOptions;
  signal: AbortSignal;
  say(message: string): void;
}

interface Run extends RunRequest {
  settings: RunSettings;
  autofixServer: AutofixServer;
  publisher: Publisher | null;
  intent: RunIntent;
  /** How many tickets it has worked on. */
  taken: number;
}

/** One run of `investigate` or `fix`. It yields each ticket as it is done with it. */
export async function* runAutofix(request: RunRequest): AsyncGenerator<Item> {
  const run = await prepareRun(request);
  const tickets = await findTickets(run);
  const absent = await findAbsentCommits(run.settings, tickets);
  for (const ticket of tickets) {
    request.signal.throwIfAborted();
    const lacks = absent.has(ticket.id) ? [...run.intent.lacks, "commit" as const] : run.intent.lacks;
    const result = await takeTicket(run, ticket, { ...run.intent, lacks }).catch(
      (error: unknown): ItemResult => {
        if (request.signal.aborted) throw error;
        return { outcome: "blocked", isUnfinished: true, reason: messageOf(error) };
      },
    );
    yield { ticket: ticket.name, title: ticket.title, ...result };
  }
}

async function prepareRun(request: RunRequest): Promise<Run> {
  const { task, mode, server, signal, say } = request;
  const checkout = await readCheckout(process.cwd());
  const config = readAutofixConfig(checkout.root);
  const tokens = ownTokens(server.token);
  const runsCode = mode !== "publish";
  const variables = runsCode ? readListedVariables(config, tokens) : { agent: {}, logs: {}, queries: {} };
  const settings = { checkout, config, variables, tokens, server, signal, say };
  if (runsCode && config.codingAgent) await checkPreset(config.codingAgent, variables.agent, signal);
  if (runsCode && task === "fix" && config.checks.length > 0) checkTestbox(settings);
  const leftOut = checkout.uncommitted.filter((path) => path !== CONFIG_FILE);
  if (runsCode && leftOut.length > 0)
    say(`Changes that are not committed are left out, such as ${leftOut.slice(0, 3).join(", ")}.`);
  if (request.out) makeOutFolder(request.out);
  if (mode === "prepare" && !checkout.seemsPushed) throw notPushed(checkout);

  const autofixServer = connectAutofix(server, signal);
  const publishes = task === "fix" && (mode === "whole" || mode === "publish");
  const destination = publishes ? await findDestination(checkout) : null;
  if (destination && runsCode) await checkIsPushed(checkout, destination, signal);
  return {
    ...request,
    settings,
    autofixServer,
    publisher: destination && { settings, server: autofixServer, destination, requested: 0 },
    intent: { task, lacks: lackedKeys(config), isNamed: request.ticket !== undefined },
    taken: 0,
  };
}

function lackedKeys({ codingAgent, checks }: AutofixConfig): Prerequisite[] {
  const lacked: Prerequisite[] = [];
  if (!codingAgent) lacked.push("codingAgent");
  if (checks.length === 0) lacked.push("checks");
  return lacked;
}

/** The most urgent first, after those whose drafts an earlier run did not get to publish. */
async function findTickets({ autofixServer, settings, ticket: name }: Run): Promise<QueuedTicket[]> {
  const isOurs = matchGlobs(settings.config.agents);
  if (name !== undefined) {
    const ticket = await autofixServer.getTicket(name);
    if (isOurs(ticket.agent)) return [ticket];
    throw new Refusal(
      "invalid",
      `${ticket.name} is about ${ticket.agent}, which is not among the agents in ${CONFIG_FILE}.`,
    );
  }
  const listed = (await autofixServer.listTickets()).filter(({ state }) => state === "open");
  const open = listed.filter(({ agent }) => isOurs(agent));
  const others = [...new Set(listed.map(({ agent }) => agent))].slice(0, AGENTS_NAMED);
  if (open.length === 0 && others.length > 0)
    settings.say(
      `The open tickets are of agents that ${CONFIG_FILE} does not name, such as ${others.join(", ")}.`,
    );
  const isReady = ({ attempts }: QueuedTicket): boolean => attempts.at(-1)?.state === "ready";
  return [...open.filter(isReady), ...open.filter((ticket) => !isReady(ticket))];
}

function stepFor({ mode }: Run, ticket: QueuedTicket, intent: RunIntent): NextStep {
  // It changes nothing, so it can be had of any ticket.
  if (mode === "dry-run" && intent.isNamed) return { kind: "start" };
  // A merge has moved it to review, and nothing moves it back when the fix is reverted.
  const isFixReverted =
    ticket.state === "in-review" && ticket.attempts.some(({ state }) => state === "reverted");
  if (ticket.state === "open" || isFixReverted) return nextStep(ticket, intent);
  return { kind: "skip", reason: `The ticket ${STATE_WORDS[ticket.state]}.` };
}

async function takeTicket(run: Run, ticket: QueuedTicket, intent: RunIntent): Promise<ItemResult> {
  const { autofixServer: server, publisher, mode, task, out } = run;
  const skipped = (reason: string): ItemResult => ({ outcome: "skipped", reason });
  const step = stepFor(run, ticket, intent);
  const last = ticket.attempts.at(-1);
  if (step.kind === "skip") return skipped(step.reason);
  if (step.kind === "publish" && publisher && last?.draft)
    return publish(publisher, ticket, last, last.draft);
  if (step.kind === "publish") return skipped("Its draft waits for `scoregate fix --publish`.");
  if (mode === "publish") return skipped("It has no draft to publish.");
  if (run.taken >= MAX_TICKETS) return skipped(`A run takes ${MAX_TICKETS} tickets at most.`);

  const isDryRun = mode === "dry-run";
  const resumed = step.kind === "resume" ? (last?.investigation ?? null) : null;
  const attempt = isDryRun ? unrecordedAttempt(resumed) : await server.claim(ticket, intent);
  if (typeof attempt === "string") return skipped(attempt);
  run.taken++;
  const settings = { ...run.settings, say: (message: string) => run.say(`${ticket.name}: ${message}`) };
  const { ready, ...result } = await attemptTicket({
    settings,
    server,
    ticket,
    attempt,
    task,
    isDryRun,
    out,
  });
  if (!ready?.draft) return result;
  if (!publisher) return { ...result, reason: `${result.reason} It waits for \`scoregate fix --publish\`.` };
  return { ...result, ...(await publish(publisher, ticket, ready, ready.draft)) };
}
