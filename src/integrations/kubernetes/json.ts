/** JSON with sorted keys, and with no field that is null. */
export function canonical(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(canonical).join(",")}]`;
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  const fields = Object.entries(value)
    .filter(([, inner]) => inner !== undefined && inner !== null)
    .sort(([left], [right]) => (left < right ? -1 : 1));
  return `{${fields.map(([key, inner]) => `${JSON.stringify(key)}:${canonical(inner)}`).join(",")}}`;
}

/**
 * JSON as the API server writes it. A ControllerRevision's data is compared byte for byte after a patch, so one that was
 * sent in another form can never be patched, and a deletion with `--cascade=orphan` waits for it for good.
 */
export function asServerWrites(value: unknown): string {
  const escaped = (character: string): string =>
    `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return canonical(value).replace(/[<>&\u2028\u2029]/g, escaped);
}
