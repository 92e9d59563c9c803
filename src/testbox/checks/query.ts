import { messageOf } from "../../core/refusal.ts";
import { counted } from "../../core/text/excerpts.ts";
import type { QueryRows } from "../../store/read-only-query.ts";
import type { CheckExpectation } from "../manifest/fields.ts";
import type { CheckOf } from "../manifest/manifest.ts";
import { asAdmin } from "../postgres/roles.ts";
import type { Testbox } from "../running/testbox.ts";
import { findMismatch } from "./match-json.ts";
import { failed, type Observation, passed } from "./observation.ts";

const MAX_ROWS = 10_000;

export async function checkQuery(
  { action, expect, timeoutMs }: CheckOf<"sql">,
  { runtime }: Testbox,
): Promise<Observation> {
  const { queryReadOnly } = await import("../../store/read-only-query.ts");
  // It sees all the rows, whatever row security shows to the services.
  const url = `${asAdmin(String(runtime.aliases[action.store])).split("?")[0]}?sslmode=disable`;
  return queryReadOnly(url, action.query, { maxRows: MAX_ROWS, timeoutMs }).then(
    (found) => compareRows(found, expect),
    (error: unknown) => failed(`The query failed: ${messageOf(error)}.`),
  );
}

function compareRows({ rows, isCut }: QueryRows, expect: CheckExpectation): Observation {
  const detail = { title: "Rows", text: rows.map((row) => JSON.stringify(row)).join("\n") };
  if (isCut)
    return failed(
      `It gave over ${counted(MAX_ROWS, "row")}, which is the limit. Count them in the query.`,
      detail,
    );
  const count = `It gave ${counted(rows.length, "row")}`;
  const expectedCount = typeof expect.rows === "number" ? expect.rows : expect.rows?.length;
  if (rows.length !== expectedCount) return failed(`${count}, and should give ${expectedCount}.`, detail);
  const mismatch = Array.isArray(expect.rows) ? findMismatch(expect.rows, rows, "rows") : null;
  return mismatch ? failed(`${mismatch}.`, detail) : passed(`${count}, as expected.`, detail);
}
