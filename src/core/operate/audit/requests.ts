import type { Decision } from "../../decide/rollout/decision.ts";
import type { Freeze } from "../../decide/rollout/freeze.ts";
import { toIso } from "../../time/duration.ts";
import type { AuditAction, AuditEntry } from "./entry.ts";

interface Requester {
  actor: string;
  note?: string;
}

/** The entry for a request that led to these decisions, or null if none of them is the requester's. */
export function requestAuditEntry(
  action: AuditAction,
  { actor, note }: Requester,
  decisions: Decision[],
): AuditEntry | null {
  const own = decisions.filter((decision) => decision.actor === actor && decision.kind !== "applied");
  const isLaunch = action === "start" || action === "retry";
  const main = isLaunch ? own.at(-1) : own[0];
  if (!main) return null;
  const { at, agent, rolloutId } = main;
  const detail = own.map(({ reason }) => reason.message).join(" ");
  return { at, actor, action, agent, rolloutId, detail, note: note || undefined };
}

/** `agent` is null for a freeze of all agents, and `freeze` is null when it is lifted. */
export function freezeAuditEntry(
  agent: string | null,
  freeze: Freeze | null,
  { actor, note }: Requester,
  at: number,
): AuditEntry {
  const whom = agent ?? "all agents";
  const entry = { at, actor, agent, note: note || undefined };
  if (!freeze) return { ...entry, action: "unfreeze", detail: `Lifted the freeze of ${whom}.` };
  const end = freeze.until === null ? "" : ` until ${toIso(freeze.until)}`;
  return { ...entry, action: "freeze", detail: `Froze ${whom}${end}.` };
}
