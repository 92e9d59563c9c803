import { z } from "zod";
import { ATTEMPT_STATES, type Attempt } from "../../core/fix/attempt.ts";
import { describeCitations, describeGathered, describeState } from "../../core/fix/describe.ts";
import { CAUSES } from "../../core/fix/investigation.ts";
import { toIso } from "../../core/time/duration.ts";

export const attemptView = z.object({
  number: z.int(),
  state: z.enum(ATTEMPT_STATES),
  message: z.string().describe("Where it stands, and why."),
  isRunning: z.boolean().describe("A run is working on it now."),
  pullRequest: z.object({ number: z.int(), url: z.string() }).nullable(),
  diagnosis: z
    .object({
      by: z.string(),
      cause: z.enum(CAUSES),
      confidence: z.number(),
      summary: z.string(),
      citations: z.string().describe("What it cites, and whether that exists."),
    })
    .nullable()
    .describe("The part that a model wrote."),
  agentProblem: z.string().nullable().describe("Why the coding agent gave no diagnosis."),
  gathered: z
    .array(z.object({ title: z.string(), lines: z.array(z.string()) }))
    .describe("The evidence that needed no model."),
  events: z.array(z.object({ state: z.enum(ATTEMPT_STATES), at: z.iso.datetime() })),
});

export type AttemptView = z.infer<typeof attemptView>;

export function viewAttempt(attempt: Attempt): AttemptView {
  const { number, state, claim, pullRequest, investigation, events } = attempt;
  const diagnosis = investigation?.diagnosis ?? null;
  return {
    number,
    state,
    message: describeState(attempt),
    isRunning: claim.until !== null,
    pullRequest,
    diagnosis: diagnosis && { ...diagnosis, citations: describeCitations(diagnosis) },
    agentProblem: investigation?.agentProblem ?? null,
    gathered: investigation ? describeGathered(investigation) : [],
    events: events.map((event) => ({ ...event, at: toIso(event.at) })),
  };
}
