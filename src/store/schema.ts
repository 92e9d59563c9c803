import type { Generated, Kysely } from "kysely";
import type { Phase } from "../core/decide/rollout/rollout.ts";
import type { Arm } from "../core/decide/split/split.ts";

/** JSON as text, and flags as 0 or 1, read the same from both databases. */
type Json = string;
type Flag = number;

export interface Tables {
  agents: { name: string; rollout_id: string | null; state: Json };
  rollouts: {
    seq: Generated<number>;
    id: string;
    agent: string;
    canary: string;
    phase: Phase;
    version: number;
    watch_until: number | null;
    content: Json;
  };
  decisions: {
    seq: Generated<number>;
    rollout_id: string;
    agent: string;
    at: number;
    kind: string;
    content: Json;
  };
  windows: { rollout_id: string; step: number; content: Json };
  points: { rollout_id: string; step: number; judged: number; at: number; score_drop: number; se: number };
  subjects: { rollout_id: string; step: number; subject: string; totals: Json };
  interactions: {
    agent: string;
    id: string;
    served_at: number;
    rollout_id: string | null;
    arm: Arm | null;
    /** The score, or a number above every scale when there is none. */
    rank: number;
    /** The ids of its error clusters, between spaces. Null without errors. */
    clusters: string | null;
    /** The key of the pair that it is a half of. */
    pair: string | null;
    /** Set if no user saw it. */
    shadow: 1 | null;
    content: Json;
  };
  clusters: {
    agent: string;
    id: string;
    type: string;
    template: string;
    /** The interaction that the template came from. Both are empty once that has gone. */
    interaction_id: string;
    first_seen_at: number;
    last_seen_at: number;
  };
  transcripts: { agent: string; id: string; expires_at: number; awaits_review: Flag; content: Json };
  cases: { agent: string; id: string; expires_at: number; content: Json };
  owners: {
    agent: string;
    /** An interaction's id that something else holds. */
    id: string;
    /** The digest of a masked error of that interaction's that something holds, or empty. */
    template: string;
    /** The digest of its subject, or empty. */
    owner: string;
    held_until: number;
    /** When it was last given as an example. */
    example_at: number;
  };
  erased: { digest: string; at: number };
  usage: { day: number; judge: string; tokens: number; answered: number; missed: number; thinned: number };
  agreement: {
    day: number;
    /** Empty for counts that are of no one agent. */
    agent: string;
    judge: string;
    category: string;
    against: "panel" | "people";
    verdicts: number;
    agreed: number;
    gap: number;
  };
  traffic: { agent: string; hour: number; model: string; replies: number; first_at: number };
  tickets: {
    id: string;
    rollout_id: string | null;
    content: Json | null;
    identifier: string | null;
    url: string | null;
  };
  attempts: {
    ticket_id: string;
    number: number;
    agent: string;
    state: string;
    /** When it entered that state. */
    since: number;
    /** Empty until it has a draft. */
    branch: string;
    content: Json;
  };
  jobs: {
    seq: Generated<number>;
    kind: string;
    key: string;
    lane: string;
    agent: string;
    rollout_id: string | null;
    payload: Json;
    state: "pending" | "done" | "failed" | "dismissed";
    created_at: number;
    due_at: number;
    leased: Flag;
    attempts: number;
    last_error: string | null;
  };
  findings: {
    id: string;
    agent: string;
    finding_key: string;
    rollout_id: string | null;
    state: string;
    /** Its place in the list: its urgency, or -1 once it is settled. */
    urgency: number;
    seen_at: number;
    observation: Json;
    tracking: Json | null;
    ticket_id: string | null;
  };
  traffic_summaries: { agent: string; day: number; content: Json };
  triage_runs: { seq: Generated<number>; id: string; at: number; dry_run: Flag; content: Json };
  agent_hours: {
    agent: string;
    hour: number;
    /** This and the next two are empty when there is none. */
    arm: string;
    model: string;
    category: string;
    replies: number;
    failed: number;
    judged: number;
    /** The sum of the scores, each from 0 for the worst to 1 for the best. */
    quality: number;
  };
  sessions: { id: string; expires_at: number; content: Json };
  audit: {
    seq: Generated<number>;
    at: number;
    actor: string;
    action: string;
    agent: string;
    /** The digest of the subject whose interaction it names, or empty. An entry outlasts its agent's `owners`. */
    owner: string;
    content: Json;
  };
  stored_values: { name: string; value: Json; rollout_id: string | null };
  leases: { name: string; holder: string; expires_at: number; renewed_at: number; outages: Json };
}

export type WritableDb = Kysely<Tables>;

/** The database for reading. A function that writes takes a {@link WritableDb}. */
export type Db = Pick<WritableDb, "selectFrom" | "selectNoFrom" | "executeQuery" | "getExecutor">;
