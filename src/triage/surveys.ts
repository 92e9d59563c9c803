import { setImmediate } from "node:timers/promises";
import { listServed } from "../evidence/interactions.ts";
import type { Scale } from "../policy/policy.ts";
import type { Store } from "../store/store.ts";
import { DAY } from "../time/duration.ts";
import { type Stratum, type Survey, startSurvey } from "./survey.ts";

const PAGE_SIZE = 1000;

/** How far back the usual rate of a sign is taken from. */
export const HISTORY_DAYS = 28;

export interface Period {
  from: number;
  survey: Survey;
}

export interface Surveyor {
  between(from: number, to: number): Promise<Survey>;
  /** The last 24 hours, the 24 before, and then whole days in UTC, going back. */
  history(now: number): Promise<[Period, Period, ...Period[]]>;
}

export function surveyor(store: Store, agent: string, scale: Scale, signal: AbortSignal): Surveyor {
  const between = async (from: number, to: number): Promise<Survey> => {
    const survey = startSurvey(scale);
    for (let after = { servedAt: from, id: "" }; ; ) {
      signal.throwIfAborted();
      const page = await store.read((db) => listServed(db, agent, { after, to, limit: PAGE_SIZE }));
      page.forEach(survey.count);
      // SQLite answers without yielding, and a rollback must not wait for a day's replies to be read.
      await setImmediate();
      const last = page[PAGE_SIZE - 1];
      if (!last) return survey.finish();
      after = last;
    }
  };

  /** Its scores have all come by now, so it is read once and kept. */
  const wholeDay = async (day: number): Promise<Survey> => {
    const row = await store.read((db) =>
      db
        .selectFrom("surveys")
        .select("content")
        .where("agent", "=", agent)
        .where("day", "=", day)
        .executeTakeFirst(),
    );
    if (row) return revive(row.content);
    const survey = await between(day * DAY, (day + 1) * DAY);
    const content = JSON.stringify(survey, (_, value: unknown) =>
      value instanceof Map ? [...value] : value,
    );
    if (survey.length > 0) {
      await store.read((db) =>
        db
          .insertInto("surveys")
          .values({ agent, day, content })
          .onConflict((conflict) => conflict.doNothing())
          .execute(),
      );
    }
    return survey;
  };

  const recent = async (from: number): Promise<Period> => ({ from, survey: await between(from, from + DAY) });

  return {
    between,
    async history(now: number): Promise<[Period, Period, ...Period[]]> {
      const periods: [Period, Period, ...Period[]] = [await recent(now - DAY), await recent(now - 2 * DAY)];
      const today = Math.floor(now / DAY);
      for (let day = today - 3; day >= today - HISTORY_DAYS; day--)
        periods.push({ from: day * DAY, survey: await wholeDay(day) });
      return periods;
    },
  };
}

function revive(content: string): Survey {
  return (JSON.parse(content) as Stratum[]).map((stratum) => ({
    ...stratum,
    categories: new Map(stratum.categories),
    tallies: new Map(stratum.tallies),
  }));
}
