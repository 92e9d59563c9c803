import { z } from "zod";
import { httpUrl, line } from "../parsing/fields.ts";
import { Refusal } from "../refusal.ts";
import {
  type Attempt,
  type AttemptTask,
  branchOf,
  CLAIM_MS,
  draft,
  PREREQUISITES,
  withState,
} from "./attempt.ts";
import { withFate } from "./fate.ts";
import { investigation, sentence } from "./investigation.ts";

export const protectList = z.array(line(300).min(1, "must not be empty")).max(200);

const claim = z.uuid();

/** What a run tells the server of an attempt. Sending one again changes nothing. */
export const attemptUpdate = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("renew"), claim }),
  z.object({ kind: z.literal("investigated"), claim, investigation }),
  // The run is done with it, and it has not ended.
  z.object({ kind: z.literal("release"), claim }),
  z.object({
    kind: z.literal("left"),
    claim,
    reason: sentence,
    lacks: z.array(z.enum(PREREQUISITES)).max(PREREQUISITES.length),
  }),
  z.object({ kind: z.literal("blocked"), claim, reason: sentence }),
  z.object({ kind: z.literal("ready"), claim, draft, protect: protectList }),
  // Any run may publish a draft, so the rest need no claim.
  z.object({
    kind: z.literal("published"),
    pullRequest: z.object({ number: z.int().min(1), url: httpUrl }),
    state: z.enum(["drafted", "merged", "closed"]),
    protect: protectList,
  }),
  // GitHub has refused it, and it is kept.
  z.object({ kind: z.literal("refused"), reason: sentence }),
  z.object({ kind: z.literal("withdrawn"), reason: sentence }),
]);

export type AttemptUpdate = z.output<typeof attemptUpdate>;

export function newAttempt(
  ticket: { id: string; agent: string },
  previous: Attempt | undefined,
  { claimId, task, newCommentId }: { claimId: string; task: AttemptTask; newCommentId: string },
  now: number,
): Attempt {
  return {
    ticketId: ticket.id,
    agent: ticket.agent,
    number: (previous?.number ?? 0) + 1,
    state: "investigating",
    reason: null,
    lacks: [],
    claim: { id: claimId, task, until: now + CLAIM_MS },
    // A retry edits the comment that is there. A fault that has returned gets a new one.
    commentId: previous?.state === "blocked" ? previous.commentId : newCommentId,
    investigation: null,
    draft: null,
    branch: null,
    protect: [],
    pullRequest: null,
    events: [{ state: "investigating", at: now }],
  };
}

/** Null if the attempt is given back with nothing done, and so does not count. */
export function updateAttempt(attempt: Attempt, update: AttemptUpdate, now: number): Attempt | null {
  if (update.kind === "published") return withPullRequest(attempt, update, now);
  if (update.kind === "refused")
    return attempt.state === "ready" ? { ...attempt, reason: update.reason } : attempt;
  if (update.kind === "withdrawn")
    return attempt.state === "ready"
      ? { ...withState(attempt, "blocked", update.reason, now), draft: null }
      : attempt;

  if (update.claim !== attempt.claim.id) throw new Refusal("conflict", "Another run has taken the ticket.");
  if (attempt.claim.until === null) {
    const isRepeat = ["renew", "release", attempt.state].includes(update.kind);
    if (isRepeat) return attempt;
    throw new Refusal("conflict", "The attempt has ended.");
  }

  const renewed = { ...attempt, claim: { ...attempt.claim, until: now + CLAIM_MS } };
  const released = { ...attempt, claim: { ...attempt.claim, until: null } };
  switch (update.kind) {
    case "renew":
      return renewed;
    case "investigated":
      return { ...withState(renewed, "investigated", null, now), investigation: update.investigation };
    case "release":
      return attempt.investigation ? released : null;
    case "left":
      return { ...withState(released, "left", update.reason, now), lacks: update.lacks };
    case "blocked":
      return withState(released, "blocked", update.reason, now);
    case "ready": {
      const ready = withState(released, "ready", null, now);
      const branch = branchOf(attempt, update.draft);
      return { ...ready, draft: update.draft, branch, protect: update.protect };
    }
  }
}

/** The server may have heard of it from GitHub first, and even of its merge. */
function withPullRequest(
  attempt: Attempt,
  { pullRequest, state, protect }: Extract<AttemptUpdate, { kind: "published" }>,
  now: number,
): Attempt {
  // The job that publishes has run no agent, so its list is the one to rely on. No caller can shorten it.
  const guarded = { ...attempt, protect: [...new Set([...attempt.protect, ...protect])] };
  if (attempt.pullRequest) return guarded;
  if (!attempt.branch) throw new Refusal("conflict", "The attempt has no draft.");
  return withFate(guarded, { state, pullRequest, protectedChange: null }, now);
}
