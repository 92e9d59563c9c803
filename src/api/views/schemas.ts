import { z } from "zod";
import type { ReasonCode } from "../../core/decide/gate/reason.ts";
import { type Policy, policyFields } from "../../core/decide/policy/policy.ts";
import { DECISION_KINDS } from "../../core/decide/rollout/decision.ts";
import { PHASES } from "../../core/decide/rollout/rollout.ts";
import { UNCOUNTED, type UncountedReason } from "../../core/decide/rollout/window-state.ts";
import { AUDIENCE_GROUPS } from "../../core/decide/split/audience.ts";
import { ARMS } from "../../core/decide/split/split.ts";
import { ticketData } from "../../core/report/ticket/rollback-schema.ts";
import { JOB_STATES } from "../../store/jobs.ts";
import { ROLES } from "../access.ts";
import { guardrailsView } from "./guardrails.ts";

const time = z.iso.datetime();
const variant = z.object({ id: z.string(), config: z.unknown().optional() });
const policy = policyFields as unknown as z.ZodType<Policy, Policy>;
const reason = z.object({ code: z.string() as z.ZodType<ReasonCode>, message: z.string() });

export function pageOf<Item extends z.ZodType>(
  item: Item,
): z.ZodObject<{ items: z.ZodArray<Item>; next: z.ZodNullable<z.ZodString> }> {
  return z.object({ items: z.array(item), next: z.string().nullable() });
}

const uncountedView = z
  .array(
    z.object({
      reason: z.enum(Object.keys(UNCOUNTED) as UncountedReason[]),
      records: z.int(),
      message: z.string(),
    }),
  )
  .describe("Records that were kept but count toward no window.");

export const receiptView = z.object({
  accepted: z.int(),
  duplicates: z.int(),
  rejected: z.array(z.object({ index: z.int(), message: z.string() })),
  uncounted: uncountedView.optional(),
});

const armView = z.object({
  interactions: z.int().describe("Judged interactions."),
  subjects: z.int(),
  mean: z.number().nullable(),
});

export const numbersView = z.object({
  step: z.int(),
  baseline: armView,
  canary: armView,
  drop: z.number().nullable(),
  se: z.number().nullable().describe("The drop's standard error."),
  p: z.number().nullable(),
});

export const pairsView = z.object({
  whole: z.int(),
  judged: z.int(),
  halves: z.int().describe("Pairs of which only one half has come."),
  mismatched: z.int().describe("Pairs of two different requests."),
  repeated: z.int().describe("Halves that came again under a new id."),
  seen: z.int().describe("Replies of the canary that came without shadow: true."),
  leftOut: z.array(z.string()).describe("The last four in words."),
});

export const jobView = z.object({
  id: z.int(),
  kind: z.string(),
  summary: z.string().describe("What it is for, such as an alert's headline."),
  agent: z.string(),
  rolloutId: z.string().nullable(),
  state: z.enum([...JOB_STATES, "running"]),
  attempts: z.int(),
  createdAt: time,
  nextAttemptAt: time.nullable(),
  error: z.string().nullable().describe("Why it has not gone through."),
});

export const rolloutView = z.object({
  id: z.string(),
  agent: z.string(),
  phase: z.enum(PHASES),
  step: z.int().describe("The position in the policy's steps, from 1."),
  weight: z.number().describe("The percentage applied to the canary."),
  skippedSteps: z.array(z.int()).describe("Those that Argo Rollouts or Flagger left before they had passed."),
  hadTraffic: z.boolean().describe("Whether any user was ever given the canary."),
  baseline: variant,
  canary: variant,
  reason,
  waitingFor: z
    .object({
      what: z.enum(["turn", "target", "scores", "time", "hold", "approval", "resume", "unfreeze"]),
      seconds: z.int().nullable().describe("A rough forecast."),
      deadline: time.nullable(),
      noScoresSince: time
        .optional()
        .describe("Set while an arm's scores are not coming. The forecast then counts from when they do."),
    })
    .nullable(),
  window: numbersView.extend({ openedAt: time }).nullable().describe("The open window, or the last."),
  pairs: pairsView.nullable().describe("Set if that window is the shadow step's."),
  tripped: z.array(z.string()).describe("The keys of the guardrails that it is paused for."),
  watchedUntil: time.nullable().describe("Set while a promoted variant is watched for a large fall."),
  watchNote: z.string().nullable().describe("Why the watch had nothing to compare, if it has said so."),
  awaitsDrift: z.boolean().describe("The approval that it waits for is of what recent promotions have lost."),
  awaitsPods: z.boolean().describe("The approval that it waits for is of the failures of its pods."),
  uncounted: uncountedView,
  warning: z.string().nullable().describe("Set while an ended canary may still have traffic."),
  source: ticketData.shape.source,
  policy,
  createdAt: time,
  endedAt: time.nullable(),
  ticket: z
    .object({
      id: z.string(),
      title: z.string(),
      identifier: z.string().nullable(),
      url: z.string().nullable(),
    })
    .nullable(),
});

/** One rollout, with what is too long for a list. */
export const rolloutDetail = rolloutView.extend({
  ticket: rolloutView.shape.ticket.unwrap().extend({ body: z.string(), data: ticketData }).nullable(),
  url: z.string().describe("Its page on the dashboard."),
  deliveries: z.array(jobView),
  guardrails: guardrailsView,
  concerns: z
    .array(z.object({ key: z.string(), message: z.string() }))
    .describe("What the gate has against the canary now. A promotion by hand overrules these."),
  retriedAs: z.string().nullable().describe("The newest rollout of the same canary, if that is a later one."),
  judging: z
    .object({
      transcripts: z.int(),
      tokens: z.int(),
      shadowPairs: z.int().optional().describe("The requests that the canary answers unseen."),
      budget: z.object({ dailyTokens: z.int(), busiestDayTokens: z.int(), isEnough: z.boolean() }).nullable(),
    })
    .nullable()
    .describe(
      "About what judging a healthy variant takes, and whether the built-in panel's budget covers it.",
    ),
  forecast: z
    .object({ repliesPerDay: z.number(), seconds: z.int() })
    .nullable()
    .describe("About how long a healthy variant takes over the whole ladder, at the agent's recent traffic."),
});

export const freezeView = z.object({ by: z.string(), note: z.string(), since: time, until: time.nullable() });

export const agentView = z.object({
  name: z.string(),
  baseline: variant,
  previousBaseline: variant.nullable(),
  driver: z.string().describe("What moves its traffic. It completes: The agent is …"),
  problem: z.string().nullable().describe("Why its Rollout or Canary cannot be gated."),
  policy: policy.nullable().describe("The one that a rollout takes if it names none."),
  freeze: freezeView
    .extend({ isOwn: z.boolean().describe("False if it is the freeze of all agents.") })
    .nullable(),
  live: rolloutView.nullable(),
  queued: rolloutView.nullable(),
  last: rolloutView.nullable().describe("The rollout that started last, once it has ended."),
  split: z.object({ desired: z.int(), applied: z.int(), note: z.string().nullable() }).describe("Revisions."),
});

export const decisionView = z.object({
  id: z.int(),
  rolloutId: z.string(),
  at: time,
  kind: z.enum(DECISION_KINDS),
  actor: z.string(),
  note: z.string().nullable(),
  reason,
  step: z.int(),
  weight: z.number(),
  numbers: numbersView.nullable(),
});

export const interactionView = z.object({
  id: z.string(),
  subject: z.string().nullable(),
  at: time,
  step: z.int().nullable(),
  model: z.string().nullable(),
  score: z.number().nullable(),
  scores: z.array(z.object({ judge: z.string(), score: z.number(), confidence: z.number().optional() })),
  panelJudges: z.int().nullable().describe("How many judges of the built-in panel answered."),
  category: z.string().nullable(),
  issues: z.array(z.string()),
  failed: z.boolean(),
  shadow: z.boolean().describe("No user saw it."),
  errors: z.array(
    z.object({ cluster: z.string(), type: z.string(), message: z.string(), stack: z.string().optional() }),
  ),
});

/** One interaction, with all that is known of it. */
export const interactionDetail = interactionView.extend({
  variant: z.string().nullable(),
  rolloutId: z.string().nullable(),
  isErased: z.boolean().describe("Its subject's data has been erased."),
  hasTranscript: z.boolean(),
  isOperator: z.boolean().describe("The caller may read its transcript and its judges' reasoning."),
  scores: z.array(
    interactionView.shape.scores.element.extend({
      reasoning: z.string().optional().describe("For operators only."),
      url: z.string().optional().describe("For operators only."),
    }),
  ),
  metrics: z.array(z.object({ name: z.string(), value: z.number().nullable() })),
});

const halfView = interactionView.extend({ hasTranscript: z.boolean() });

export const worstPairsView = z.object({
  items: z.array(z.object({ baseline: halfView, canary: halfView })),
});

export const changesView = z.object({
  changes: z.array(
    z.object({
      path: z.string(),
      values: z
        .object({ baseline: z.string(), canary: z.string() })
        .nullable()
        .describe("As text, for operators. A pod template or a ConfigMap can hold secrets."),
    }),
  ),
});

const audienceRules = z.record(z.string(), z.array(z.string())).optional();

export const splitView = z.object({
  agent: z.string(),
  revision: z.int(),
  baseline: variant,
  canary: variant.nullable(),
  weight: z.number(),
  salt: z.string(),
  sampling: z.object({ baseline: z.number(), canary: z.number() }),
  audience: z.object({ first: audienceRules, never: audienceRules }).optional(),
  podLabels: z
    .object({ baseline: z.string(), canary: z.string() })
    .optional()
    .describe("Under Flagger, what each arm's pods report in place of a variant."),
  shadow: z
    .object({ canary: variant, rate: z.number() })
    .optional()
    .describe("In a shadow step, the canary and the share of requests that it should answer unseen."),
  judging: z
    .object({
      dominantModel: z.string().nullable(),
      dominant: z.number(),
      other: z.number(),
      all: z.boolean(),
    })
    .optional()
    .describe("Which transcripts the built-in panel wants, if there is one."),
});

export const assignmentView = z.object({
  variant: z.string(),
  arm: z.enum(ARMS),
  config: z.unknown(),
  sampleRate: z.number(),
  audience: z.enum(AUDIENCE_GROUPS).optional().describe("If it is set, send it with the reply's record."),
});

export const sessionView = z.object({
  name: z.string(),
  role: z.enum(ROLES),
  operates: z
    .array(z.string())
    .nullable()
    .describe("The agents that the caller may act on. Null is all of them."),
  canSignOut: z.boolean(),
});

export const signInMethodsView = z.object({
  token: z.boolean(),
  provider: z.string().nullable().describe("The host of the OpenID Connect provider."),
  refusal: z.string().optional().describe("Why the person who has just signed in there was refused."),
});

export type FreezeView = z.infer<typeof freezeView>;
export type SignInMethodsView = z.infer<typeof signInMethodsView>;
export type RolloutView = z.infer<typeof rolloutView>;
export type RolloutDetail = z.infer<typeof rolloutDetail>;
export type AgentView = z.infer<typeof agentView>;
export type DecisionView = z.infer<typeof decisionView>;
export type InteractionView = z.infer<typeof interactionView>;
export type InteractionDetail = z.infer<typeof interactionDetail>;
export type ChangesView = z.infer<typeof changesView>;
export type JobView = z.infer<typeof jobView>;
export type NumbersView = z.infer<typeof numbersView>;
export type UncountedView = z.infer<typeof uncountedView>;
export type SessionView = z.infer<typeof sessionView>;
export type PairsView = z.infer<typeof pairsView>;
export type WorstPairsView = z.infer<typeof worstPairsView>;
