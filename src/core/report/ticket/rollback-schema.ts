import { z } from "zod";
import { SERIES_KINDS } from "../../decide/gate/guardrails/series-key.ts";

const arm = z.object({
  variant: z.string(),
  interactions: z.int().describe("Judged interactions in the window."),
  subjects: z.int(),
  mean: z.number().nullable(),
  replies: z.int().describe("Reported interactions in the window, judged or not."),
  failed: z.int(),
  crashes: z.int().optional().describe("On Kubernetes, restarts of its containers during the rollout."),
  outOfMemory: z.int().optional().describe("Those of them that ran out of memory."),
});

const category = z.object({
  name: z.string(),
  drop: z.number(),
  baseline: z.object({ interactions: z.int(), mean: z.number() }),
  canary: z.object({ interactions: z.int(), mean: z.number() }),
});

const issue = z.object({
  name: z.string(),
  baseline: z.object({ interactions: z.int(), share: z.number() }),
  canary: z.object({ interactions: z.int(), share: z.number() }),
});

const cluster = z.object({
  id: z.string(),
  type: z.string(),
  isNew: z.boolean().describe("First seen after the rollout started."),
  surged: z.boolean().describe("This cluster caused the abort."),
  subjects: z.object({ baseline: z.int(), canary: z.int() }),
  template: z.string().optional().describe("The masked message. Present only with shareErrorText."),
});

const guardrail = z.object({
  kind: z.enum(SERIES_KINDS),
  name: z.string(),
  baseline: z.number(),
  canary: z.number(),
  detail: z.string().optional().describe("What the two averages do not show, such as a percentile."),
  limit: z.object({ maxDrop: z.number(), maxRise: z.number(), maxRatio: z.number() }).partial(),
});

const change = z.object({
  path: z.string(),
  baseline: z.string().optional().describe("Given only for an image, since other values can be secrets."),
  canary: z.string().optional(),
});

/** The machine-readable block of a ticket. Fields may be added within a version, but never changed or removed. */
export const ticketData = z
  .object({
    schema: z.literal("scoregate.ticket/v1"),
    agent: z.string(),
    rolloutId: z.string(),
    abortedAt: z.iso.datetime(),
    verdict: z.object({
      code: z.enum(["score-drop", "error-surge", "guardrail", "crashes"]),
      message: z.string(),
      step: z.int(),
      weight: z.number().describe("The canary's percentage of traffic when it was aborted."),
      shadow: z
        .object({
          repliesSeen: z.int().describe("The canary's replies that were reported as seen all the same."),
        })
        .optional()
        .describe(
          "Set if it was stopped in the shadow step, before it had traffic. The figures are of pairs.",
        ),
      drop: z.number().nullable(),
      p: z.number().nullable(),
      maxDrop: z.number(),
      alpha: z.number(),
    }),
    baseline: arm,
    canary: arm,
    source: z
      .object({ url: z.string(), commit: z.string(), title: z.string(), author: z.string() })
      .partial()
      .nullable(),
    changes: z.array(change).optional().describe("The keys at which the variants differ."),
    guardrails: z.array(guardrail).optional().describe("Those that had tripped."),
    isDropEven: z.boolean().optional().describe("No category fell clearly more or less than the others."),
    categories: z
      .array(category)
      .describe("Categories in which the canary scored clearly worse, the most points lost first."),
    issues: z
      .array(issue)
      .describe("Issues that judges named clearly more often on the canary, the largest rise first."),
    errorClusters: z.array(cluster).describe("Clusters that hit the canary."),
    worstInteractions: z.array(
      z.object({
        id: z.string(),
        score: z.number().nullable(),
        failed: z.boolean(),
        url: z.string().optional(),
      }),
    ),
    links: z.object({ rollout: z.string(), cohort: z.string() }),
  })
  .meta({ title: "Scoregate rollback ticket" });

export type TicketData = z.infer<typeof ticketData>;
