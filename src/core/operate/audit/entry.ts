export const AUDIT_ACTIONS = [
  "start",
  "pause",
  "resume",
  "approve",
  "abort",
  "retry",
  "promote",
  "keep",
  "revert",
  "freeze",
  "unfreeze",
  "remove",
  "erase",
  "export",
  "read-transcript",
  "grade",
  "keep-cases",
  "read-cases",
  "autofix",
  "retry-job",
  "dismiss-job",
  "run-triage",
  "sign-in",
  "reload",
  "refused",
] as const;
export type AuditAction = (typeof AUDIT_ACTIONS)[number];

/** How long an entry is kept: a year, and time to review it. */
export const AUDIT_DAYS = 400;

/** Something that a person or a token did, or was refused. It never names a subject. */
export interface AuditEntry {
  at: number;
  actor: string;
  action: AuditAction;
  /** Null for what concerns every agent, or none. */
  agent: string | null;
  detail: string;
  note?: string;
  rolloutId?: string;
  interactionId?: string;
}

/** Whether each word of a search is somewhere in an entry, in any letter case. */
export function matchesSearch(
  { actor, action, agent, detail, note, interactionId }: AuditEntry,
  search: string,
): boolean {
  const text = [actor, action, agent, detail, note, interactionId].join(" ").toLowerCase();
  return search
    .toLowerCase()
    .split(/\s+/)
    .every((word) => text.includes(word));
}
