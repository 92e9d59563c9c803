import { z } from "zod";
import { Refusal } from "../refusal.ts";

/** An object that refuses unknown keys, and suggests the key that was meant. */
export function section<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  const known = Object.keys(shape);
  return z.strictObject(shape, {
    error: (issue) => (issue.code === "unrecognized_keys" ? suggest(issue.keys[0] ?? "", known) : undefined),
  });
}

export function suggest(word: string, known: string[]): string {
  const meant = findMeant(word, known);
  return meant ? `Did you mean "${meant}"?` : `Known: ${known.join(", ")}.`;
}

/** The known word that this one is, or is a slip for. */
export function findMeant(word: string, known: string[]): string | undefined {
  const fold = (text: string): string => text.slice(0, 64).toLowerCase().replace(/[_-]/g, "");
  return known.find((key) => withinOneEdit(fold(key), fold(word)));
}

/** True when one insertion, deletion, change or swap of neighbours turns one word into the other. */
function withinOneEdit(left: string, right: string): boolean {
  let same = 0;
  while (same < left.length && left[same] === right[same]) same++;
  const rest = (skipLeft: number, skipRight: number): boolean =>
    left.slice(same + skipLeft) === right.slice(same + skipRight);
  const swapped = left[same] === right[same + 1] && left[same + 1] === right[same] && rest(2, 2);
  return rest(1, 1) || rest(1, 0) || rest(0, 1) || swapped;
}

/** One line that names the key at fault. It never quotes a value, which could be a secret. */
export function describeIssue(issue: z.core.$ZodIssue): string {
  const where = z.core.toDotPath(issue.path);
  if (issue.code === "unrecognized_keys") {
    const [key = ""] = issue.keys;
    // Whatever follows a colon, an equals sign or a space in a key was meant as its value.
    const shown = key.replace(/([:= ]).+/s, "$1…").slice(0, 64);
    return `unknown key ${JSON.stringify(shown)}${where && ` in ${where}`}. ${issue.message}`;
  }
  const message = issue.message
    .replace(/^Invalid input: /, "")
    .replace(/.*received undefined$/, "is required");
  return where ? `${where}: ${message}` : message;
}

export function describeIssues(error: z.ZodError): string {
  return error.issues.slice(0, 5).map(describeIssue).join("; ");
}

export function parseOrRefuse<Schema extends z.ZodType>(schema: Schema, value: unknown): z.output<Schema> {
  const result = schema.safeParse(value);
  if (!result.success) throw new Refusal("invalid", describeIssues(result.error));
  return result.data;
}
