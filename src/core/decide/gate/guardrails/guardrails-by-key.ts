import { type Guardrail, namedGuardrails } from "../../policy/guardrails.ts";
import type { Policy } from "../../policy/policy.ts";
import { PER_REPLY, PER_SUBJECT } from "./score-weights.ts";
import { type SeriesKind, seriesKey } from "./series-key.ts";

/** Stands for every category, or every judge, while there is none to name. */
const ANY = "(any)";

/** The guardrail of each series that has one or is a metric, and the guardrails that have no series yet. */
export function guardrailsByKey(keys: string[], { guardrails }: Policy): Map<string, Guardrail | null> {
  const byKey = new Map<string, Guardrail | null>();
  const keysOf = (kind: SeriesKind): string[] => [...new Set(keys.filter((key) => key.startsWith(kind)))];
  for (const key of keysOf("metric")) byKey.set(key, null);
  if (!guardrails) return byKey;

  const guardAll = (kind: SeriesKind, guardrail: Guardrail): void => {
    const known = keysOf(kind);
    for (const key of known.length > 0 ? known : [seriesKey(kind, ANY)]) byKey.set(key, guardrail);
  };
  const { categories, judges, perSubject, perReply } = guardrails;
  if (categories) guardAll("category", categories);
  // A lone judge's score is the average itself, which the rule already covers.
  if (judges && (judges.required || keysOf("judge").length > 1)) guardAll("judge", judges);
  if (perSubject) byKey.set(PER_SUBJECT, perSubject);
  if (perReply) byKey.set(PER_REPLY, perReply);
  for (const [name, guardrail] of namedGuardrails(guardrails, "issues"))
    byKey.set(seriesKey("issue", name), guardrail);
  for (const [name, guardrail] of namedGuardrails(guardrails, "metrics"))
    byKey.set(seriesKey("metric", name), guardrail);
  return byKey;
}
