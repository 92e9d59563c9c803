import { countErrors } from "../../core/decide/gate/count-errors.ts";
import { type CountedFigures, countFigures } from "../../core/decide/gate/count-figures.ts";
import { countArrival, countReply } from "../../core/decide/gate/count-replies.ts";
import { countLag, type Lags } from "../../core/decide/gate/lag.ts";
import { emptySubject, emptyTotals, type SubjectTotals, type Totals } from "../../core/decide/gate/totals.ts";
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
}

interface LateNews {
  at: number;
  arrive(): void;
}

/** Counts one step's reports as intake would, each when it arrives. */
export interface SimulatedStep {
  totals: Totals;
  /** `now` is the time since the step opened. */
  take(subject: number, reply: SimulatedReply, report: Report, now: number): void;
  /** Counts the late news that is due. */
  catchUp(now: number): void;
  /** What is still to come is too late for this step, and shows how long the next should wait. */
  close(): void;
}

/** `knownSubjects` only makes room for that many. */
export function openStep(policy: Policy, weight: number, lags: Lags, knownSubjects: number): SimulatedStep {
  const totals = emptyTotals();
  const rollout = { id: SALT, policy };
  const subjects = new Array<SubjectTotals | undefined>(knownSubjects);
  /** By delay, so that each queue is in the order of time. */
  const queues = new Map<number, { news: LateNews[]; arrived: number }>();

  const count = (subject: SubjectTotals, known: Known, sign: 1 | -1): void => {
    const { arm, failed, isSampled, scores, subjectName } = known;
    countFigures(totals, subject, failed ? { ...known, metrics: [] } : known, rollout, sign);
    countReply(totals, { arm, failed, isJudged: scores.length > 0, isSampled }, sign);
    if (failed) countErrors(totals, subject, { arm, subjectName, failed, clusters: [] }, sign);
  };

  const sendLater = (
    subject: SubjectTotals,
    known: Known,
    news: Partial<Known>,
    now: number,
    delayMs: number,
  ): void => {
    const queue = queues.get(delayMs) ?? { news: [], arrived: 0 };
    queues.set(delayMs, queue);
    const arrive = (): void => {
      count(subject, known, -1);
      count(subject, Object.assign(known, news), 1);
      countLag(lags, delayMs);
    };
    queue.news.push({ at: now + delayMs, arrive });
  };

  const take: SimulatedStep["take"] = (number, { arm, own, failure }, report, now) => {
    const armTotals = totals.arms[arm];
    armTotals.assigned++;
    if (!report.isReported) return;
    subjects[number] ??= emptySubject();
    const subject = subjects[number];
    const { failed, isSampled, metrics, scoreDelayMs } = report;
    const isJudged = report.isJudged && !failed;
    if (isJudged && report.isRefused) armTotals.refused += report.scores().length;
    const scores = isJudged && !report.isRefused ? report.scores() : [];

    const known: Known = {
      arm,
      subjectName: String(number),
      reported: true,
      reaches: true,
      failed,
      isSampled,
      metrics,
      scores: scoreDelayMs > 0 ? [] : scores,
    };
    count(subject, known, 1);
    countArrival(totals, subject, { arm, windowAge: now, weight, now });
    if (known.scores.length > 0) countLag(lags, 0);
    if (scores.length > 0) armTotals.lastScoreAt = now;

    if (scoreDelayMs > 0 && scores.length > 0) sendLater(subject, known, { scores }, now, scoreDelayMs);
    if (own && own.delayMs > 0) sendLater(subject, known, { metrics: [...metrics, own] }, now, own.delayMs);
    if (failure === "late" && !failed) sendLater(subject, known, { failed: true }, now, LATE_FAILURE_MS);
  };

  return {
    totals,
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
