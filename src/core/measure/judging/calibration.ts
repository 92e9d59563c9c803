import { mean } from "simple-statistics";
import { QUALITIES, type Quality } from "../../decide/policy/scale.ts";
import { DEFAULT_CATEGORY, type PanelResult } from "./evaluation.ts";

export const DAYS_SHOWN = 30;

/** A gap lasts when it averages half a quality over this many verdicts, and shows on this many days. */
const GAP = 0.5;
const MIN_VERDICTS = 20;
const MIN_DAYS = 3;

export interface Agreement {
  judge: string;
  category: string;
  against: "panel" | "people";
  verdicts: number;
  /** The share within half a quality of the others. */
  agreement: number;
  /** How many qualities higher the judge grades, on average. */
  gap: number;
  isLasting: boolean;
}

/** How one judge's verdicts in one category compared with others', on one day or for one transcript. */
export interface AgreementCount extends Pick<Agreement, "judge" | "category" | "against" | "verdicts"> {
  agreed: number;
  /** The sum over its verdicts. */
  gap: number;
}

/** Compares each judge with a person's grade or, without one, with the mean of the other judges. */
export function compareVerdicts(
  { category, verdicts }: PanelResult,
  person: Quality | null,
): AgreementCount[] {
  return verdicts.flatMap(({ judge, quality }) => {
    const otherJudges = verdicts.filter((other) => other.judge !== judge).map((other) => other.quality);
    const others = person ? [person] : otherJudges;
    if (others.length === 0) return [];
    const gap = QUALITIES.indexOf(quality) - mean(others.map((other) => QUALITIES.indexOf(other)));
    const against = person ? "people" : "panel";
    return {
      judge,
      category: category ?? DEFAULT_CATEGORY,
      against,
      verdicts: 1,
      agreed: Number(Math.abs(gap) <= 0.5),
      gap,
    };
  });
}

/** Adds up the days of each judge and category. */
export function summarizeAgreement(dailyCounts: AgreementCount[]): Agreement[] {
  const groups = new Map<string, AgreementCount[]>();
  for (const day of dailyCounts) {
    const key = [day.category, day.judge, day.against].join("\n");
    groups.set(key, [...(groups.get(key) ?? []), day]);
  }
  return [...groups.values()].map((days) => {
    const { judge, category, against } = days[0] as AgreementCount;
    const sum = (field: "verdicts" | "agreed" | "gap"): number =>
      days.reduce((total, day) => total + day[field], 0);
    const verdicts = sum("verdicts");
    const gap = sum("gap") / verdicts;
    const daysWithGap = days.filter((day) => (Math.sign(gap) * day.gap) / day.verdicts >= GAP).length;
    const isLasting = Math.abs(gap) >= GAP && verdicts >= MIN_VERDICTS && daysWithGap >= MIN_DAYS;
    return { judge, category, against, verdicts, agreement: sum("agreed") / verdicts, gap, isLasting };
  });
}

/** What takes these counts back when it is added. */
export function negateCounts(counts: AgreementCount[]): AgreementCount[] {
  return counts.map((count) => ({
    ...count,
    verdicts: -count.verdicts,
    agreed: -count.agreed,
    gap: -count.gap,
  }));
}
