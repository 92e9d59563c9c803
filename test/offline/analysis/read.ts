import { columnsFrom } from "../../../src/offline/analysis/columns.ts";
import { readInteractions } from "../../../src/offline/analysis/interactions.ts";

/** The interactions of each variant in a file with this content. */
export function read(content, { variants = ["old", "new"], columns = [], where, max = 1 } = {}) {
  const file = {
    name: "export",
    bytes: Buffer.from(content),
    columns: columnsFrom(columns, ["variant", "score"]),
    where,
  };
  return readInteractions(file, variants, { min: 0, max }, ["latencyMs", "tokens", "cost"]).byVariant;
}

export const asJsonLines = (rows) => rows.map((row) => JSON.stringify(row)).join("\n");
