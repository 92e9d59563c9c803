import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import type { QueuedTicket } from "../core/fix/queued-ticket.ts";
import { messageOf, Refusal } from "../core/refusal.ts";
import { shortCommit } from "../core/text/short-commit.ts";
import { readManifest } from "../testbox/manifest/read-manifest.ts";
import type { CheckoutFacts } from "./checkout.ts";
import { isOnRemoteBranch, type PushDestination } from "./git-remote.ts";
import { TESTBOX_FILE } from "./guardrails/testbox-manifest.ts";
import { isAncestor, resolveCommit, withPrivateGit } from "./private-git.ts";
import type { RunSettings } from "./ticket-work.ts";
import { findToken } from "./variables.ts";

// What is looked at before any ticket is taken, so that a run which cannot work uses up no attempts.

export function checkTestbox({ checkout, tokens }: RunSettings): void {
  const file = join(checkout.root, TESTBOX_FILE);
  if (!existsSync(file)) return;
  const { variables } = readManifest(file, process.env);
  const token = findToken(variables, tokens);
  if (token)
    throw new Refusal(
      "invalid",
      `${TESTBOX_FILE} names ${token}, which holds a token that a coding agent's code must not have.`,
    );
}

/** A remote that cannot be reached is no obstacle yet, since drafts are kept until it can. */
export async function checkIsPushed(
  checkout: CheckoutFacts,
  destination: PushDestination,
  signal: AbortSignal,
): Promise<void> {
  const isPushed = await withPrivateGit({ checkout, signal }, (repository) =>
    isOnRemoteBranch(repository, destination, checkout.head).catch(() => true),
  );
  if (!isPushed) throw notPushed(checkout);
}

export function notPushed({ head, branch }: CheckoutFacts): Refusal {
  return new Refusal(
    "invalid",
    `${shortCommit(head)} is not on origin's ${branch}, and a draft would take it along. Push it first, or use --dry-run.`,
  );
}

export function makeOutFolder(out: string): void {
  try {
    mkdirSync(out, { recursive: true });
  } catch (error) {
    throw new Refusal("invalid", `--out must be a folder that can be written to: ${messageOf(error)}`);
  }
}

/** The ids of the tickets that were left for want of their rolled-back commit, and still lack it. */
export async function findAbsentCommits(
  { checkout, signal }: RunSettings,
  tickets: QueuedTicket[],
): Promise<Set<string>> {
  const absent = new Set<string>();
  const waiting = tickets.filter(({ attempts }) => attempts.at(-1)?.lacks.includes("commit"));
  if (waiting.length === 0) return absent;
  await withPrivateGit({ checkout, signal }, async (repository) => {
    for (const { id, rolledBackCommit } of waiting) {
      const commit = await resolveCommit(repository, rolledBackCommit);
      if (!commit || !(await isAncestor(repository, commit, checkout.head))) absent.add(id);
    }
  });
  return absent;
}
