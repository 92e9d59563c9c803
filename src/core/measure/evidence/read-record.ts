import type { z } from "zod";
import { describeIssues } from "../../parsing/issues.ts";

export type Reading<Value> = { record: Value; fault?: undefined } | { record?: undefined; fault: string };

/**
 * Reads one record of many, and never throws. `safeParse` can: a check of a length, for one, converts whatever
 * an object has under the key `length`.
 */
export function readRecord<Schema extends z.ZodType>(
  schema: Schema,
  given: unknown,
): Reading<z.output<Schema>> {
  try {
    const result = schema.safeParse(given);
    return result.success ? { record: result.data } : { fault: describeIssues(result.error) };
  } catch {
    return { fault: "the record has a value that cannot be read" };
  }
}
