import type { SubjectTotals } from "../gate/totals.ts";
import type { Rollout } from "../rollout/rollout.ts";
import type { Db } from "../store/schema.ts";
import type { Ledger } from "./ledger.ts";

/** The ledger of a rollout's open window, or of its last. */
export async function loadLedger(db: Db, rollout: Rollout | null): Promise<Ledger | null> {
  const step = rollout?.windows.at(-1)?.step;
  if (!rollout || !step) return null;
  const { content } = await db
    .selectFrom("windows")
    .select("content")
    .where("rollout_id", "=", rollout.id)
    .where("step", "=", step)
    .executeTakeFirstOrThrow();
  return JSON.parse(content) as Ledger;
}

export async function saveLedger(db: Db, ledger: Ledger): Promise<void> {
  await db
    .insertInto("windows")
    .values({ rollout_id: ledger.rolloutId, step: ledger.step, content: JSON.stringify(ledger) })
    .onConflict((conflict) =>
      conflict
        .columns(["rollout_id", "step"])
        .doUpdateSet(({ ref }) => ({ content: ref("excluded.content") })),
    )
    .execute();
}

export async function loadSubjects(
  db: Db,
  ledger: Ledger,
  names: string[],
): Promise<Map<string, SubjectTotals>> {
  if (names.length === 0) return new Map();
  const rows = await db
    .selectFrom("subjects")
    .select(["subject", "totals"])
    .where("rollout_id", "=", ledger.rolloutId)
    .where("step", "=", ledger.step)
    .where("subject", "in", names)
    .execute();
  return new Map(rows.map(({ subject, totals }) => [subject, JSON.parse(totals) as SubjectTotals]));
}

export async function saveSubjects(
  db: Db,
  ledger: Ledger,
  subjects: Map<string, SubjectTotals>,
): Promise<void> {
  if (subjects.size === 0) return;
  const { rolloutId, step } = ledger;
  await db
    .insertInto("subjects")
    .values(
      [...subjects].map(([subject, totals]) => ({
        rollout_id: rolloutId,
        step,
        subject,
        totals: JSON.stringify(totals),
      })),
    )
    .onConflict((conflict) =>
      conflict
        .columns(["rollout_id", "step", "subject"])
        .doUpdateSet(({ ref }) => ({ totals: ref("excluded.totals") })),
    )
    .execute();
}
