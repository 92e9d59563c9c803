import { isDeepStrictEqual } from "node:util";
import { sum } from "simple-statistics";
import { toMs } from "../../time/duration.ts";
import { downtimeSince, type ServerTime } from "../../time/outage.ts";
import {
  type Break,
  type BreakCause,
  type Crashes,
  lengthOf,
  noPodEvidence,
  openBreak,
  type PodEvidence,
} from "../gate/pods.ts";
import { type Change, type DecisionContext, withRollout } from "./change.ts";
import type { Rollout } from "./rollout.ts";
import { endRollout } from "./steps.ts";

/** What a target has seen of a live rollout's pods. What it leaves out stays as it was. */
export interface PodNews {
  isRouted?: true;
  /** All of them so far. */
  crashes?: Crashes;
  editedConfigMaps?: string[];
  /** Why the canary's traffic is with the baseline, or null if it is not. */
  away?: BreakCause | null;
}

/** Returns the same rollout if nothing in the news is new. */
export function withPodNews(rollout: Rollout, { away, ...rest }: PodNews, now: number): Rollout {
  const before = rollout.pods ?? noPodEvidence();
  const pods = {
    ...before,
    ...rest,
    breaks: away === undefined ? before.breaks : breaksWith(before, away, now),
  };
  return isDeepStrictEqual(pods, rollout.pods) ? rollout : { ...rollout, pods };
}

function breaksWith(pods: PodEvidence, away: BreakCause | null, now: number): Break[] {
  const current = openBreak(pods);
  const past = current ? pods.breaks.slice(0, -1) : pods.breaks;
  if (current && away?.isOwnFault === current.isOwnFault) return [...past, { ...current, ...away }];
  const ended = current ? [{ ...current, why: "", to: now }] : [];
  const begun = away ? [{ ...away, from: now, to: null }] : [];
  return [...past, ...ended, ...begun];
}

export function notePods(change: Change, rolloutId: string, news: PodNews, now: number): Change {
  if (change.live?.id !== rolloutId) return change;
  const rollout = withPodNews(change.live, news, now);
  return rollout === change.live ? change : withRollout(change, rollout);
}

/** When a canary that is away by its own fault will have been so for `readyWithin`, over all its breaks. Downtime does not count. */
export function awayTooLongAt({ pods, policy }: Rollout, { now, outages }: ServerTime): number {
  if (!pods || !openBreak(pods)?.isOwnFault) return Infinity;
  const own = pods.breaks.filter(({ isOwnFault }) => isOwnFault);
  const downtimes = own.map(
    ({ from, to }) => downtimeSince(outages, from) - downtimeSince(outages, to ?? now),
  );
  return now + toMs(policy.step.readyWithin) - lengthOf(own, now) + sum(downtimes);
}

export function abortIfAwayTooLong(change: Change, context: DecisionContext): Change {
  const { live } = change;
  if (!live || context.now < awayTooLongAt(live, context)) return change;
  const why = `It could not take its traffic for ${live.policy.step.readyWithin} in all. ${openBreak(live.pods)?.why}`;
  return endRollout(change, live, context, { phase: "aborted", code: "not-ready", why });
}
