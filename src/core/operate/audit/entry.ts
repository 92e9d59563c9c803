export const AUDIT_ACTIONS = [
  "start",
  "pause",
  "resume",
  "approve",
  "abort",
  "retry",
  "promote",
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
