import { counted } from "../../core/text/excerpts.ts";
import { shortCommit } from "../../core/text/short-commit.ts";
import type { Audit, AuditedConnection } from "../audit/classify.ts";
import type { Outcome } from "../checks/observation.ts";
import {
  type CheckEvidence,
  type Evidence,
  hasStarted,
  type ProofVerdict,
  type Revision,
} from "../evidence.ts";

// What the terminal, the report and the comment all say.

const VERDICT_WORDS: Record<ProofVerdict, string> = {
  proved: "Proved",
  failed: "Failed",
  unclear: "Unclear",
  "could-not-run": "Could not run",
};

export const OUTCOME_WORDS: Record<Outcome, string> = {
  passed: "Passed",
  failed: "Failed",
  unclear: "Unclear",
  "could-not-run": "Not run",
  manual: "Manual",
};

export function headlineOf({ verdict, summary }: Evidence): string {
  return `${VERDICT_WORDS[verdict]}: ${summary}`;
}

export function seconds(ms: number): string {
  return `${(ms / 1000).toFixed(1)} s`;
}

export function describeRevision(revision: Revision | null): string {
  if (!revision) return "The files as they are, outside git";
  return `Commit ${shortCommit(revision.commit)}${revision.hasEdits ? " with uncommitted changes" : ""}`;
}

export function describeRun({ revision, against, ms }: Evidence): string {
  const named = against && !against.commit.startsWith(against.ref) ? ` (${against.ref})` : "";
  const compared = against ? `, against ${shortCommit(against.commit)}${named}` : "";
  return `${describeRevision(revision)}${compared}. It took ${seconds(ms)}.`;
}

export function isOnlyGuard({ outcome, before }: CheckEvidence): boolean {
  return outcome === "passed" && before?.outcome === "passed";
}

/** What the old commit's result adds to a check's. */
export function describeBefore({ outcome, before }: CheckEvidence): string | null {
  if (!before) return null;
  if (before.outcome === "could-not-run") return "Could not run before.";
  if (before.outcome === "unclear")
    return `Could not compare: it ${before.hasMissedFork ? "missed the fork" : "timed out"} before.`;
  if (before.outcome !== "passed")
    return outcome === "passed" ? "Failed before, so it shows the change." : "Failed before too.";
  return outcome === "passed"
    ? "Passed before too: it guards the change, and does not show it."
    : "Passed before.";
}

/** The checks that stand in the way, the failed ones first. After a failed start, the problem says it all. */
export function troubledChecks(evidence: Evidence): CheckEvidence[] {
  if (!hasStarted(evidence)) return [];
  return (["failed", "could-not-run", "unclear"] as const).flatMap((outcome) =>
    evidence.checks.filter((check) => check.outcome === outcome),
  );
}

function describeTarget({ to, role }: Pick<AuditedConnection, "to" | "role">): string {
  const what = {
    source: "its shared source",
    store: "private store",
    service: "service",
    base: "base",
    undeclared: "not declared",
  };
  return `${to} (${what[role]})`;
}

export function describeConnections(audit: Audit): string[] {
  if (audit.kind === "not-audited") return audit.instead ?? [];
  return [
    ...audit.connections.map(
      (one) => `${one.service} → ${describeTarget(one)}: ${counted(one.count, "connection")}`,
    ),
    ...audit.unused.map(({ name, role }) => `No service connected to ${describeTarget({ to: name, role })}`),
  ];
}

/** What a reviewer should know that fails nothing. */
export function warningsOf(evidence: Evidence): string[] {
  const { audit, against, revision } = evidence;
  if (!hasStarted(evidence)) return [];
  const warnings = against?.problem
    ? [`There is no "before": at ${against.ref}, ${against.problem.message}`]
    : [];
  if (against?.refusal)
    warnings.push(`${against.ref} ran with today's manifest, since its own was refused: ${against.refusal}`);
  if (against?.lent.length)
    warnings.push(`${against.ref} has no manifest, and was given today's ${against.lent.join(", ")}.`);
  if (against && against.commit === revision?.commit && !revision.hasEdits)
    warnings.push(`${against.ref} is this very commit, so before and after are the same.`);
  for (const { name, differences } of evidence.started)
    warnings.push(...differences.map((difference) => `In ${name}, ${difference}.`));
  if (audit.kind === "not-audited") return [...warnings, `Connections were not audited: ${audit.why}.`];
  const undeclared = audit.connections.filter(({ role }) => role === "undeclared").map(({ to }) => to);
  if (undeclared.length > 0)
    warnings.push(`Connected to, and not in the manifest: ${[...new Set(undeclared)].join(", ")}.`);
  for (const { name, role } of audit.unused)
    if (role === "store") warnings.push(`No service used the private store ${name}.`);
  return warnings;
}
