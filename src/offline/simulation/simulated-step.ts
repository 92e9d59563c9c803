import { countErrors } from "../../core/decide/gate/count-errors.ts";
import { type CountedFigures, countFigures } from "../../core/decide/gate/count-figures.ts";
import { countLoneHalf, countWholePair, scoresOfPair } from "../../core/decide/gate/count-pairs.ts";
import { countArrival, countReply } from "../../core/decide/gate/count-replies.ts";
import { countLag, type Lags } from "../../core/decide/gate/lag.ts";
import type { WindowSetup } from "../../core/decide/gate/step-window.ts";
import {
  emptyShadowTotals,
  emptySubject,
  emptyTotals,
  type SubjectTotals,
  type Totals,
} from "../../core/decide/gate/totals.ts";
import type { Policy } from "../../core/decide/policy/policy.ts";
import { SECOND } from "../../core/time/duration.ts";
import type { Report, SimulatedReply } from "./world.ts";

/** How long after its reply a late failure is reported. */
const LATE_FAILURE_MS = 30 * SECOND;
const SALT = "simulated";

/** What the server knows of one reply so far. */
interface Known extends CountedFigures {
  failed: boolean;
  isSampled: boolean;
  /** What will be reported of it later. */
  later: [news: Partial<Known>, delayMs: number][];
}

interface LateNews {
  at: number;
  arrive(): void;
}

/** One reply, and what reaches the server of it. */
export interface Served {
  reply: SimulatedReply;
  report: Report;
}

/** Counts one step's reports as intake would, each when it arrives. */
export interface SimulatedStep {
  totals: Totals;
  subjects: (SubjectTotals | undefined)[];
  /** `served` is one reply or, in a shadow step, a pair. `now` is the time since the step opened. */
  take(subject: number, served: Served[], now: number): void;
  /** Counts the late news that is due. */
  catchUp(now: number): void;
  /** What is still to come is too late for this step, and shows how long the next should wait. */
  close(): void;
}

export interface StepPlan {
  policy: Policy;
  setup: WindowSetup;
  lags: Lags;
  /** It only makes room for that many. */
  knownSubjects: number;
  /** A subject's level from the shadow step, if the policy adjusts for that. */
  levelFor(subject: number): number | undefined;
}

export function openStep({ policy, setup, lags, knownSubjects, levelFor }: StepPlan): SimulatedStep {
  const totals = setup.kind === "shadow" ? emptyShadowTotals() : emptyTotals();
  const rollout = { id: SALT, policy };
  const subjects = new Array<SubjectTotals | undefined>(knownSubjects);
  /** By delay, so that each queue is in the order of time. */
  const queues = new Map<number, { news: LateNews[]; arrived: number }>();

  const countOne = (subject: SubjectTotals, known: Known, isJudged: boolean, sign: 1 | -1): void => {
    const { arm, failed, isSampled, subjectName } = known;
    countFigures(totals, subject, failed ? { ...known, metrics: [] } : known, rollout, sign);
    countReply(totals, { arm, failed, isJudged, isSampled }, sign);
    if (failed) countErrors(totals, subject, { arm, subjectName, failed, clusters: [] }, sign);
  };

  const count = (subject: SubjectTotals, answers: Known[], sign: 1 | -1): void => {
    const [baseline, canary] = answers;
    const halves = baseline && canary && { baseline, canary };
    if (halves) countWholePair(totals, halves, sign);
    const paired = halves && scoresOfPair(halves);
    for (const known of answers) {
      const counted = paired ? { ...known, scores: paired[known.arm] } : known;
      countOne(subject, counted, known.scores.length > 0, sign);
    }
  };

  const read = (number: number, { reply, report }: Served, now: number): Known => {
    const { arm, own, failure } = reply;
    const { failed, isSampled, metrics, scoreDelayMs } = report;
    const isJudged = report.isJudged && !failed;
    if (isJudged && report.isRefused) totals.arms[arm].refused += report.scores().length;
    const scores = isJudged && !report.isRefused ? report.scores() : [];
    if (scores.length > 0) totals.arms[arm].lastScoreAt = now;
    if (scores.length > 0 && scoreDelayMs === 0) countLag(lags, 0);

    const later: Known["later"] = [];
    if (scoreDelayMs > 0 && scores.length > 0) later.push([{ scores }, scoreDelayMs]);
    if (own && own.delayMs > 0) later.push([{ metrics: [...metrics, own] }, own.delayMs]);
    if (failure === "late" && !failed) later.push([{ failed: true }, LATE_FAILURE_MS]);
    return {
      arm,
      subjectName: String(number),
      reported: true,
      reaches: true,
      failed,
      isSampled,
      metrics,
      scores: scoreDelayMs > 0 ? [] : scores,
      later,
    };
  };

  const sendLater = (subject: SubjectTotals, answers: Known[], known: Known, now: number): void => {
    for (const [news, delayMs] of known.later) {
      const queue = queues.get(delayMs) ?? { news: [], arrived: 0 };
      queues.set(delayMs, queue);
      const arrive = (): void => {
        count(subject, answers, -1);
        Object.assign(known, news);
        count(subject, answers, 1);
        countLag(lags, delayMs);
      };
      queue.news.push({ at: now + delayMs, arrive });
    }
  };

  const take: SimulatedStep["take"] = (number, served, now) => {
    const reported = served.filter(({ report }) => report.isReported);
    if (!totals.pairs) for (const { reply } of served) totals.arms[reply.arm].assigned++;
    if (reported.length < served.length) {
      for (const { reply } of reported) countLoneHalf(totals, reply.arm, 1);
      return;
    }
    subjects[number] ??= { ...emptySubject(), level: levelFor(number) };
    const subject = subjects[number];
    const answers = served.map((one) => read(number, one, now));
    count(subject, answers, 1);
    for (const known of answers) {
      if (!totals.pairs)
        countArrival(totals, subject, { arm: known.arm, windowAge: now, weight: setup.weight, now });
      sendLater(subject, answers, known, now);
    }
  };

  return {
    totals,
    subjects,
    take,
    catchUp(now: number): void {
      for (const queue of queues.values()) {
        for (let next = queue.news[queue.arrived]; next && next.at <= now; next = queue.news[++queue.arrived])
          next.arrive();
      }
    },
    close(): void {
      for (const [delayMs, { news, arrived }] of queues)
        for (let left = news.length - arrived; left > 0; left--) countLag(lags, delayMs);
    },
  };
}
