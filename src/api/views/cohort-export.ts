import { pipeline, Readable } from "node:stream";
import { stringify } from "csv-stringify";
import { hasEnded, type Rollout } from "../../core/decide/rollout/rollout.ts";
import type { Interaction } from "../../core/measure/evidence/interaction.ts";
import { findSurgedCluster } from "../../engine/tickets.ts";
import { listCohort } from "../../store/cohort.ts";
import {
  cohortIdsServed,
  loadInteractions,
  type ServedCursor,
  type ServedRange,
} from "../../store/interactions.ts";
import type { Store } from "../../store/store.ts";
import { viewInteraction } from "./records.ts";

const PAGE_SIZE = 1000;
const COLUMNS = [
  "interactionId",
  "variant",
  "subject",
  "at",
  "step",
  "model",
  "score",
  "category",
  "issues",
  "failed",
  "errors",
];

/** Every interaction of the cohort once, worst first, and then those that were scored meanwhile. */
async function* wholeCohort(
  store: Store,
  rollout: Rollout,
  cluster: string | undefined,
): AsyncGenerator<Interaction> {
  const exported = new Set<string>();
  const cohort = { rolloutId: rollout.id, surged: await store.read((db) => findSurgedCluster(db, rollout)) };
  let cursor: string | undefined;
  do {
    const page = await store.read((db) => listCohort(db, cohort, { limit: PAGE_SIZE, cursor, cluster }));
    for (const interaction of page.items) {
      if (!exported.has(interaction.id)) yield interaction;
      exported.add(interaction.id);
    }
    cursor = page.next ?? undefined;
  } while (cursor);

  // A score moves its row, perhaps to a page that has been read. It does not change the order of serving.
  const to = hasEnded(rollout) ? rollout.since : Number.MAX_SAFE_INTEGER;
  let after: ServedCursor | null = { servedAt: rollout.windows[0]?.openedAt ?? to, id: "" };
  while (after) {
    const range: ServedRange = { after, to, limit: PAGE_SIZE };
    const { ids, next } = await store.read((db) => cohortIdsServed(db, rollout, range, cluster));
    const missed = ids.filter((id) => !exported.has(id)).map((id) => ({ agent: rollout.agent, id }));
    for (const { interaction } of await store.read((db) => loadInteractions(db, missed))) yield interaction;
    after = next;
  }
}

/** The whole cohort as CSV, read a page at a time. A cell that a spreadsheet would run as a formula is escaped. */
export function exportCohort(store: Store, rollout: Rollout, cluster: string | undefined): Readable {
  async function* rows(): AsyncGenerator<object> {
    for await (const interaction of wholeCohort(store, rollout, cluster)) {
      const { id, issues, errors, failed, ...rest } = viewInteraction(interaction);
      const messages = errors.map(({ type, message }) => `${type}: ${message}`).join("\n");
      yield {
        ...rest,
        interactionId: id,
        variant: interaction.variant,
        issues: issues.join(", "),
        failed: String(failed),
        errors: messages,
      };
    }
  }
  // A negative score begins with a minus too, and must stay a number.
  const cast = { number: (value: number) => ({ value: String(value), escape_formulas: false }) };
  const csv = stringify({ header: true, columns: COLUMNS, bom: true, escape_formulas: true, cast });
  return pipeline(Readable.from(rows()), csv, () => {});
}
