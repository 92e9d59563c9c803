import { DAY, HOUR } from "../../time/duration.ts";
import type { FindingKey } from "./finding-key.ts";
import { measure, talliesOf } from "./measure.ts";
import type { Period } from "./traffic-summary.ts";

/**
 * When a rate rose from `usual` to `risen`, within some periods. It is the hour before which the cases are furthest
 * behind a rate between the two, so it does not depend on where a period begins.
 */
export function timeOfRise(
  periods: Period[],
  findingKey: FindingKey,
  { usual, risen }: { usual: number; risen: number },
): number | null {
  // At this rate, an hour is as likely to be of the one kind as of the other.
  const between = usual === 0 ? 0 : (risen - usual) / Math.log(risen / usual);
  let excess = 0;
  let lowest: { excess: number; at: number } | null = null;
  for (const { from, summary } of periods.toReversed()) {
    const tallies = talliesOf(summary, findingKey);
    const expectedInDay = between * measure(summary, findingKey).of;
    const cases = tallies.flatMap(({ hours, weight, firstAt }) =>
      Object.entries(hours).map(([hour, count]) => ({
        at: Math.max(firstAt, Number(hour) * HOUR),
        estimate: count * weight,
      })),
    );
    for (const { at, estimate } of cases.sort((left, right) => left.at - right.at)) {
      const excessBefore = excess - (expectedInDay * (at - from)) / DAY;
      if (!lowest || excessBefore < lowest.excess) lowest = { excess: excessBefore, at };
      excess += estimate;
    }
    excess -= expectedInDay;
  }
  return lowest?.at ?? null;
}

/**
 * The start of a fault that the last run saw too. It moves only if today's data puts it more than a day away. A fault
 * that has not risen keeps its start when its first days expire.
 */
export function steadyOnset(earlier: number | null, found: number | null, hasRisen: boolean): number | null {
  if (earlier === null || found === null) return found;
  const hasExpired = !hasRisen && found > earlier;
  return hasExpired || Math.abs(found - earlier) <= DAY ? earlier : found;
}
