import { countErrors } from "../../src/core/decide/gate/count-errors.ts";
import { countFigures } from "../../src/core/decide/gate/count-figures.ts";
import { countArrival, countReach, countReply } from "../../src/core/decide/gate/count-replies.ts";
import { readWindow } from "../../src/core/decide/gate/decide.ts";
import { noEarlierSteps, withStep } from "../../src/core/decide/gate/earlier-steps.ts";
import { emptySubject, emptyTotals } from "../../src/core/decide/gate/totals.ts";
import { stepSetup } from "../../src/core/decide/policy/ladder.ts";
import { policySchema } from "../../src/core/decide/policy/policy.ts";
import { HOUR } from "../../src/core/time/duration.ts";

/** A window that opened at time 0, to be filled and read without a server. */
export function testWindow(policyFields = {}, step = 1, earlier = noEarlierSteps()) {
  const policy = policySchema.parse(policyFields);
  const setup = stepSetup(policy, step);
  const totals = emptyTotals();
  const subjects = new Map();
  const subjectOf = (name) => {
    if (name === undefined) return emptySubject();
    if (!subjects.has(name)) subjects.set(name, emptySubject());
    return subjects.get(name);
  };
  const count = (subject, figures) =>
    countFigures(
      totals,
      subjectOf(subject),
      { subjectName: subject ?? "", ...figures },
      { id: "salt", policy },
    );
  const window = {
    policy,
    totals,
    /** `panel` is a score, or a list of judges' scores. */
    score(arm, panel, subject) {
      const scores = Array.isArray(panel) ? panel : [{ judge: "default", score: panel }];
      count(subject, { arm, scores, metrics: [] });
    },
    measure(arm, name, value, subject) {
      count(subject, { arm, scores: [], metrics: [{ name, value }] });
    },
    /** A reply as a client reports it. With a score it is judged, and its other fields are metrics. */
    serve(arm, { subject, score, category, issues, ...figures } = {}) {
      const scores = score === undefined ? [] : [{ judge: "default", score, category, issues }];
      const metrics = Object.entries(figures).map(([name, value]) => ({ name, value }));
      count(subject, { arm, scores, metrics, reported: true, reaches: true });
      countReply(totals, { arm, failed: false, isJudged: scores.length > 0, isSampled: false });
    },
    /** `count` replies of each arm. */
    serveBoth(count, replyOf) {
      for (let index = 0; index < count; index++)
        for (const arm of ["baseline", "canary"]) window.serve(arm, replyOf(arm, index));
      return window;
    },
    /** The empty window of the next step, which knows of this one. */
    next: () => testWindow(policyFields, step + 1, withStep({ ...setup, earlier, totals }, policy)),
    fill(arm, values, count) {
      for (let index = 0; index < count; index++) window.score(arm, values[index % values.length]);
      return window;
    },
    reply(
      arm,
      { id = "alone", subject, errors = [], failed = false, windowAge = HOUR, now = 0, awaitedUntil } = {},
    ) {
      const clusters = errors.map((cluster) => ({ id: cluster, type: "Error" }));
      const own = subjectOf(subject);
      countErrors(totals, own, { arm, subjectName: subject ?? id, failed, clusters, awaitedUntil });
      countReply(totals, { arm, failed, isJudged: false, isSampled: false });
      countReach(totals, own, arm);
      countArrival(totals, own, { arm, windowAge, weight: setup.weight, now });
    },
    read: (now = HOUR / 2, state = {}) =>
      readWindow(
        {
          ...setup,
          step,
          totals,
          earlier,
          accepted: [],
          openedAt: 0,
          paused: false,
          pausedMs: 0,
          lagMs: 0,
          outages: [],
          panelFault: null,
          ...state,
        },
        policy,
        now,
      ),
    verdict: (now, state) => window.read(now, state).verdict,
  };
  return window;
}
