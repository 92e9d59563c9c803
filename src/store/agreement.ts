import {
  type Agreement,
  type AgreementCount,
  DAYS_SHOWN,
  summarizeAgreement,
} from "../core/measure/judging/calibration.ts";
import { DAY } from "../core/time/duration.ts";
import { among, upsert } from "./database/statements.ts";
import type { Db, Tables, WritableDb } from "./schema.ts";

export const AGREEMENT_KEY: (keyof Tables["agreement"])[] = ["day", "agent", "judge", "category", "against"];

export function addAgreement(
  db: WritableDb,
  agent: string,
  counts: AgreementCount[],
  at: number,
): Promise<void> {
  const rows = counts.map((count) => ({ day: Math.floor(at / DAY), agent, ...count }));
  const set = ["verdicts", "agreed", "gap"].map(
    (column) => `${column} = agreement.${column} + excluded.${column}`,
  );
  return upsert(db, "agreement", rows, { key: AGREEMENT_KEY, set: set.join(", ") });
}

/** Over the given agents, or over all. */
export async function readAgreement(db: Db, now: number, agents: string[] | undefined): Promise<Agreement[]> {
  let query = db
    .selectFrom("agreement")
    .select(["judge", "category", "against"])
    .select(({ fn }) => [
      fn.sum<number>("verdicts").as("verdicts"),
      fn.sum<number>("agreed").as("agreed"),
      fn.sum<number>("gap").as("gap"),
    ])
    .where("day", ">", Math.floor(now / DAY) - DAYS_SHOWN)
    .where("verdicts", ">", 0);
  if (agents) query = query.where(among(db, "agent", agents));
  const days = await query
    .groupBy(["day", "judge", "category", "against"])
    .orderBy("category")
    .orderBy("judge")
    .execute();
  return summarizeAgreement(days);
}
