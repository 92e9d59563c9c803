import { z } from "zod";
import type { Decision, DecisionKind } from "../../decide/rollout/decision.ts";
import { hadTraffic, isInShadow, type Rollout } from "../../decide/rollout/rollout.ts";
import { commandFor } from "../../text/command.ts";
import { toIso } from "../../time/duration.ts";

export const ALERT_EVENTS = [
  "started",
  "advanced",
  "rolled-back",
  "promoted",
  "regressed",
  "held",
  "stalled",
  "awaiting-approval",
  "digest",
] as const;
export type AlertEvent = (typeof ALERT_EVENTS)[number] | "test";

/** These need nobody's attention. */
export const PROGRESS_EVENTS: AlertEvent[] = ["started", "advanced"];

export const ICONS: Record<AlertEvent, string> = {
  started: "🚦",
  advanced: "⏩",
  "rolled-back": "🔴",
  promoted: "🟢",
  regressed: "🔴",
  held: "🟡",
  stalled: "🟡",
  "awaiting-approval": "🔵",
  digest: "📋",
  test: "🔧",
};

const EVENT_OF: Partial<Record<DecisionKind, AlertEvent>> = {
  started: "started",
  advanced: "advanced",
  aborted: "rolled-back",
  reverted: "rolled-back",
  promoted: "promoted",
  regressed: "regressed",
  held: "held",
  stalled: "stalled",
  unwatched: "stalled",
  "awaiting-approval": "awaiting-approval",
};

/** A message for people, in no chat's markup. Every text in it may hold users' words. */
export const alertSchema = z.object({
  event: z.enum([...ALERT_EVENTS, "test"]),
  at: z.string(),
  agent: z.string(),
  rolloutId: z.string().nullable(),
  /** What happened, with the numbers. */
  headline: z.string(),
  /** What comes next, a sentence each. */
  details: z.array(z.string()),
  links: z.array(z.object({ label: z.string(), url: z.string() })),
});

export type Alert = z.output<typeof alertSchema>;

/** The alert for a decision, if its kind has one. `baselineId` is the agent's, after it. */
export function alertFor(
  decision: Decision,
  rollout: Rollout,
  { rolloutUrl, baselineId }: { rolloutUrl: string; baselineId: string },
): Alert | null {
  const event = EVENT_OF[decision.kind];
  if (!event || rollout.startedAt === null) return null;
  const { agent, source } = rollout;
  const links = [{ label: "Rollout", url: rolloutUrl }];
  if (source?.url) links.push({ label: "Change", url: source.url });
  return {
    event,
    at: toIso(decision.at),
    agent,
    rolloutId: rollout.id,
    headline: `${agent}: ${decision.reason.message}`,
    details: [...nextSteps(event, rollout, baselineId), ...(decision.note ? [`Note: ${decision.note}`] : [])],
    links,
  };
}

function nextSteps(event: AlertEvent, rollout: Rollout, baselineId: string): string[] {
  const { agent, baseline, canary, source, phase } = rollout;
  const isShadow = isInShadow(rollout) && !hadTraffic(rollout);
  switch (event) {
    case "rolled-back": {
      // A revert ended this rollout by taking its baseline away. That one's alert names the commit.
      if (baseline.id !== baselineId) return [];
      const title = source?.title ? ` (${source.title})` : "";
      const revert = source?.commit ? [`Commit to revert: ${source.commit}${title}.`] : [];
      return [
        isShadow ? `Every user stayed on ${baseline.id}.` : `Traffic is sent back to ${baseline.id}.`,
        ...revert,
      ];
    }
    case "held":
      return [
        "The step is stalled until the cause is gone. An error surge still aborts it, and so does a drop or a guardrail that this cannot explain.",
      ];
    case "stalled":
      if (phase === "promoted") return ["Check the judge. Failures and metrics are still watched."];
      if (isShadow)
        return [
          "Check the agent's pairs and the judge. If the step has no verdict by its deadline, the rollout ends.",
        ];
      return ["Check the judge. If the step has no verdict by its deadline, traffic goes back."];
    case "awaiting-approval":
      return [`To go on: ${commandFor("approve", agent, canary.id)}`];
    case "promoted":
    case "regressed":
      return [`To go back to ${baseline.id}: ${commandFor("revert", agent, canary.id)}`];
    default:
      return [];
  }
}
