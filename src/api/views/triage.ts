import { z } from "zod";
import { PHASES } from "../../core/decide/rollout/rollout.ts";
import { TOPICS } from "../../core/report/findings/digest.ts";
import {
  EVENT_KINDS,
  FINDING_STATES,
  type Finding,
  RESOLUTIONS,
  resolutionOf,
} from "../../core/report/findings/finding.ts";
import type { TriageReport } from "../../core/report/findings/report.ts";
import { toIso } from "../../core/time/duration.ts";
import type { UnsentMove } from "../../integrations/linear/unsent-moves.ts";
import { findUnsentMoves, whyNotFiled } from "../../integrations/linear/unsent-moves.ts";
import type { Db } from "../../store/schema.ts";
import { lastReport } from "../../store/triage-runs.ts";

const time = z.iso.datetime();

const parts = z.array(
  z.object({
    dimension: z.string(),
    name: z.string(),
    value: z.number().nullable().describe("From 0 to 1. Null is unknown, and is left out of the urgency."),
    weight: z.number(),
    detail: z.string(),
  }),
);

export const findingView = z.object({
  id: z.string(),
  agent: z.string(),
  title: z.string(),
  state: z.enum(FINDING_STATES),
  resolution: z.enum(RESOLUTIONS).nullable().describe("How its ticket was closed, or opened again."),
  unsentMove: z
    .enum(["close", "reopen"])
    .nullable()
    .describe("A move of its ticket that the tracker has not taken."),
  rolloutId: z.string().nullable().describe("Set for a rollback, whose figures are of its cohort."),
  ticket: z.object({ identifier: z.string(), url: z.string() }).nullable(),
  whyNotFiled: z.string().nullable().describe("Set while the tracker has not taken its ticket."),
  isOverLimit: z.boolean().describe("Only the limit on tickets a day kept it from one in the last run."),
  waitingFor: z.string().nullable(),
  beganAt: time.nullable(),
  lastSeenAt: time,
  variant: z.string(),
  seen: z.int().describe("Replies that showed it in the 24 hours before the last run."),
  replies: z.int().describe("The same, corrected for sampling."),
  subjects: z.int(),
  subjectsServed: z.int().optional().describe("For a rollback, all whom its canary served."),
  standsOut: z.boolean().describe("Only a finding that stands out can get a ticket."),
  urgency: z.int(),
  parts,
  examples: z.array(z.string()),
  error: z.object({ cluster: z.string(), type: z.string(), template: z.string() }).nullable(),
  rollouts: z.array(
    z.object({ id: z.string(), variant: z.string(), phase: z.enum(PHASES), startedAt: time }),
  ),
  trend: z.array(z.object({ date: z.string(), replies: z.int() })),
  events: z.array(z.object({ kind: z.enum(EVENT_KINDS), at: time, message: z.string() })),
});

const scored = z.array(
  z.object({
    agent: z.string(),
    name: z.string(),
    judged: z.int(),
    mean: z.number(),
    change: z.number().nullable(),
  }),
);

const reportView = z.object({
  at: time,
  dryRun: z.boolean(),
  findings: z.int().describe("Those that occurred in the last 24 hours."),
  notable: z.array(
    z.object({
      id: z.string(),
      title: z.string(),
      urgency: z.int(),
      parts,
      whyNot: z.string().nullable().describe("Why it got no ticket."),
    }),
  ),
  actions: z.array(
    z.object({
      kind: z.enum([...EVENT_KINDS, "waiting"]),
      findingId: z.string(),
      title: z.string(),
      message: z.string(),
    }),
  ),
  digest: z.object({
    date: z.string(),
    happenings: z.array(
      z.object({
        topic: z.enum(TOPICS),
        agent: z.string(),
        text: z.string(),
      }),
    ),
    categories: scored,
    models: scored,
  }),
  problems: z.array(z.string()).describe("What the run could not do."),
});

export const runView = z.object({
  id: z.string(),
  error: z.string().nullable().describe("Why the last attempt failed."),
  report: reportView.nullable().describe("Null until the run has finished."),
});

export const triageView = z.object({
  enabled: z.boolean(),
  threshold: z.number(),
  ticketsADay: z.int(),
  nextRunAt: time.nullable(),
  lastRun: z.object({ id: z.string(), at: time, problems: z.array(z.string()) }).nullable(),
});

export type FindingView = z.infer<typeof findingView>;
export type ReportView = z.infer<typeof reportView>;
export type RunView = z.infer<typeof runView>;
export type TriageView = z.infer<typeof triageView>;

export async function viewFindings(db: Db, findings: Finding[]): Promise<FindingView[]> {
  const unsent = await findUnsentMoves(
    db,
    findings.map(({ id }) => id),
  );
  const overLimit = new Set((await lastReport(db))?.overLimit);
  const views: FindingView[] = [];
  for (const finding of findings) {
    const { id, tracking, ticket } = finding;
    const view = viewFinding(finding, {
      whyNotFiled: tracking && !ticket ? await whyNotFiled(db, tracking.ticketId) : null,
      isOverLimit: overLimit.has(id),
    });
    views.push(withUnsentMove(view, unsent.get(id)));
  }
  return views;
}

/** A ticket is not closed until the tracker has closed it. */
function withUnsentMove(view: FindingView, unsent: UnsentMove | undefined): FindingView {
  if (!unsent) return view;
  const waitingFor = `Triage could not ${unsent.move} its ticket: ${unsent.why}.`;
  const state = unsent.move === "close" ? "in-review" : view.state;
  return { ...view, state, waitingFor, unsentMove: unsent.move };
}

function viewFinding(
  { observation, tracking, ...finding }: Finding,
  whyNoTicket: Pick<FindingView, "whyNotFiled" | "isOverLimit">,
): FindingView {
  return {
    ...finding,
    ...observation,
    state: tracking?.state ?? "tracked",
    resolution: tracking && resolutionOf(tracking),
    unsentMove: null,
    ...whyNoTicket,
    waitingFor: tracking?.waitingFor ?? null,
    beganAt: observation.beganAt === null ? null : toIso(observation.beganAt),
    lastSeenAt: toIso(observation.lastSeenAt),
    rollouts: observation.rollouts.map((rollout) => ({ ...rollout, startedAt: toIso(rollout.startedAt) })),
    events: (tracking?.events ?? []).map((event) => ({ ...event, at: toIso(event.at) })),
  };
}

export function viewReport(report: TriageReport): ReportView {
  return { ...report, at: toIso(report.at) };
}
