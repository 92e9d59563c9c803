import { probit } from "simple-statistics";
import { draw, urn } from "./random.ts";
import type { Population } from "./world.ts";

const SLOTS_PER_SUBJECT = 20;

/** Subjects whose activity is log-normal with this spread. */
function withActivity(name: string, subjects: number, spread: number): Population {
  const weightOf = (subject: number): number => Math.exp(spread * probit((subject + 0.5) / subjects));
  let slots: Float64Array | undefined;
  const next: Population["next"] = (random) => {
    slots ??= urn(
      Array.from({ length: subjects }, (_, subject) => [subject, weightOf(subject)]),
      subjects * SLOTS_PER_SUBJECT,
    );
    return draw(slots, random());
  };
  return { name, size: subjects, turns: 1, large: 0, next };
}

/** The busiest 1% send about a fifth of the replies. */
export function manyUsers(subjects: number): Population {
  return withActivity(`${subjects} users`, subjects, 1.5);
}

export function tenants(subjects: number): Population {
  return withActivity(`${subjects} tenants`, subjects, 0.3);
}

/** Each thread is a subject, and never comes back. */
export function threads(turns: number): Population {
  return { name: `threads of ${turns} turns`, size: 0, turns, large: 0, next: (_, visits) => visits };
}

/** A few subjects send half of the traffic. */
export function someLarge(large: number, others: number): Population {
  return {
    name: `${large} large subjects among ${others}`,
    size: large + others,
    turns: 1,
    large,
    next: (random) => Math.floor(random() < 0.5 ? random() * large : large + random() * others),
  };
}
