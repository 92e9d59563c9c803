import { HOUR } from "../../core/time/duration.ts";
import type { Random } from "./random.ts";
import { CATEGORIES, USUAL_UNSAFE_RATE } from "./replies.ts";
import type { BuiltInMetric, CanaryChange, Details, SimulatedReply } from "./world.ts";

// How a canary can differ. Drops are shares of the scale's range.

const LABELS = { hasLabels: true };

function onCanary(
  name: string,
  details: Details,
  apply: (reply: SimulatedReply, random: Random) => void,
): CanaryChange {
  return {
    name,
    details,
    apply(reply: SimulatedReply, random: Random): void {
      if (reply.arm === "canary") apply(reply, random);
    },
  };
}

function percent(share: number): string {
  return `${Number((100 * share).toPrecision(2))}%`;
}

export const NO_CHANGE: CanaryChange = onCanary("none", {}, () => {});

/** Both changes, under a name of their own. */
export function both(name: string, first: CanaryChange, second: CanaryChange): CanaryChange {
  return {
    name,
    details: { ...first.details, ...second.details },
    apply(reply: SimulatedReply, random: Random): void {
      first.apply(reply, random);
      second.apply(reply, random);
    },
  };
}

/** The same change, from the step that is named for this percentage. */
export function fromStep(stepName: number, change: CanaryChange): CanaryChange {
  return {
    ...change,
    apply(reply: SimulatedReply, random: Random): void {
      if (reply.stepName >= stepName) change.apply(reply, random);
    },
  };
}

export function lowerScores(drop: number): CanaryChange {
  return onCanary("scores fall", {}, (reply) => {
    reply.drop += drop;
  });
}

export function ruinedAndUnsafe(): CanaryChange {
  return onCanary("every reply is ruined and unsafe", LABELS, (reply) => {
    reply.isRuined = true;
    reply.isUnsafe = true;
  });
}

export function categoryFalls(index: number, drop: number): CanaryChange {
  return onCanary("one category falls", LABELS, (reply) => {
    if (reply.category === CATEGORIES[index]?.name) reply.drop += drop;
  });
}

export function judgesDisagree(drops: number[]): CanaryChange {
  return onCanary("one judge's scores fall", { judges: drops.length }, (reply) => {
    reply.judgeDrops = drops;
  });
}

export function moreUnsafe(rate: number): CanaryChange {
  return onCanary(`${percent(rate)} of replies are unsafe`, LABELS, (reply, random) => {
    reply.isUnsafe ||= random() < rate - USUAL_UNSAFE_RATE;
  });
}

/** A share of the replies has a multiple of the usual value. */
export function multiplies(metric: BuiltInMetric, factor: number, share = 1): CanaryChange {
  const name = `${percent(share)} of replies have ${factor} times the ${metric}`;
  return onCanary(name, { metrics: [metric] }, (reply, random) => {
    if (random() < share) reply.factors[metric] *= factor;
  });
}

export function largeSubjectsCostMore(factor: number): CanaryChange {
  return onCanary(`large subjects cost ${factor} times as much`, { metrics: ["cost"] }, (reply) => {
    if (reply.isOfLargeSubject) reply.factors.cost *= factor;
  });
}

export function largeSubjectsFall(drop: number): CanaryChange {
  return onCanary("large subjects' scores fall", {}, (reply) => {
    if (reply.isOfLargeSubject) reply.drop += drop;
  });
}

export function usersLeave(share: number): CanaryChange {
  return onCanary(`${percent(share)} of users get the worst score and leave`, {}, (reply) => {
    if (reply.subjectDraw >= share) return;
    reply.isRuined = true;
    reply.turns = 0;
  });
}

const FAILURES = { reported: "fail", late: "fail after they are reported", hangs: "hang" };

export function fails(share: number, failure: keyof typeof FAILURES): CanaryChange {
  return onCanary(`${percent(share)} of replies ${FAILURES[failure]}`, {}, (reply, random) => {
    if (random() < share) reply.failure = failure;
  });
}

/** A guarded yes-or-no metric, of which a "no" is known only some hours later. */
export function fewerResolved(canaryRate: number, hours: number): CanaryChange {
  return {
    name: `resolved goes from 90% to ${percent(canaryRate)}`,
    metrics: { resolved: { maxDrop: 0.1, action: "abort", required: true } },
    apply(reply: SimulatedReply, random: Random): void {
      const isResolved = random() < (reply.arm === "canary" ? canaryRate : 0.9);
      reply.own = { name: "resolved", value: Number(isResolved), delayMs: isResolved ? 0 : hours * HOUR };
    },
  };
}

/** A guarded metric whose values are below zero. */
export function lowerLogProbability(canaryMean: number): CanaryChange {
  return {
    name: `logProbability goes from -1.1 to ${canaryMean}`,
    metrics: { logProbability: { maxDrop: 1, action: "abort", required: true } },
    apply(reply: SimulatedReply, random: Random): void {
      const value = (reply.arm === "canary" ? canaryMean : -1.1) + 2 * (random() - 0.5);
      reply.own = { name: "logProbability", value, delayMs: 0 };
    },
  };
}

export function refusesCategory(index: number): CanaryChange {
  return onCanary("one category is refused, and labelled as that", LABELS, (reply) => {
    if (reply.category !== CATEGORIES[index]?.name) return;
    reply.isRuined = true;
    reply.category = "refusal";
  });
}

// Changes that harm nobody.

export function longerThreads(factor: number): CanaryChange {
  return onCanary(`subjects stay for ${factor} times the turns`, {}, (reply) => {
    reply.turns *= factor;
  });
}

/** A tenth of the requests are hard. The canary does better on those, and its replies get another label. */
export function betterOnHardRequests(): CanaryChange {
  return {
    name: "hard requests get better replies, and another label",
    details: LABELS,
    apply(reply: SimulatedReply, random: Random): void {
      if (random() >= 0.1) return;
      reply.drop += reply.arm === "canary" ? 0.4 : 0.6;
      reply.category = reply.arm === "canary" ? "coding" : "conversation";
    },
  };
}

/** In both arms, some users get the worst score and leave. */
export function usersLeaveInBoth(share: number): CanaryChange {
  return {
    name: `${percent(share)} of users leave in both arms`,
    apply(reply: SimulatedReply): void {
      if (reply.subjectDraw >= share) return;
      reply.isRuined = true;
      reply.turns = 0;
    },
  };
}
