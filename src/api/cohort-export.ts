import { pipeline, Readable } from "node:stream";
import { setImmediate } from "node:timers/promises";
import { stringify } from "csv-stringify";
import { listCohort } from "../evidence/interactions.ts";
import type { Store } from "../store/store.ts";
import { viewInteraction } from "./views.ts";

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

/** The whole cohort as CSV, read a page at a time. A cell that a spreadsheet would run as a formula is escaped. */
export function exportCohort(store: Store, rolloutId: string, cluster: string | undefined): Readable {
  async function* rows(): AsyncGenerator<object> {
    let cursor: string | undefined;
    do {
      const { items, next } = await store.read((db) =>
        listCohort(db, rolloutId, { limit: PAGE_SIZE, cursor, cluster }),
      );
      for (const interaction of items) {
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
      cursor = next ?? undefined;
      await setImmediate();
    } while (cursor);
  }
  // A negative score begins with a minus too, and must stay a number.
  const cast = { number: (value: number) => ({ value: String(value), escape_formulas: false }) };
  const csv = stringify({ header: true, columns: COLUMNS, bom: true, escape_formulas: true, cast });
  return pipeline(Readable.from(rows()), csv, () => {});
}
