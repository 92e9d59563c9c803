import fc from "fast-check";

/** Names that objects inherit, that a conversion or a check looks for, or that a database may not store. */
export const ODD_TEXTS = [
  ..."__proto__ constructor toString valueOf toJSON length prototype then".split(" "),
  ...["", "\u0000", "a\u0000b", "\ud800", "a\udc00", "\\u0000", "'\"\\", "0000-01-01T00:00:00+23:59"],
];

/** Any JSON, much of it made of the odd texts and of `words`, which lead a reader into its branches. */
export function oddJson(words = []) {
  const text = fc.oneof(fc.constantFrom(...ODD_TEXTS, ...words), fc.constantFrom(...words, "a"));
  const leaf = fc.oneof(
    { arbitrary: text, weight: 4 },
    fc.constantFrom(null, true, false, 0, -1, 3, 1e308, -1e308, 5e-324, 2 ** 53),
    // No conversion to a text or a number can read these.
    fc.constantFrom({ toString: "string" }, { length: { toString: 1, valueOf: 1 } }, [{ toString: 1 }]),
    fc.jsonValue({ maxDepth: 1, stringUnit: "binary" }),
  );
  return fc.letrec((tie) => ({
    value: fc.oneof({ maxDepth: 4 }, leaf, fc.array(tie("value"), { maxLength: 3 }), tie("object")),
    object: fc.array(fc.tuple(text, tie("value")), { maxLength: 4 }).map(Object.fromEntries),
  })).value;
}

function* pathsIn(value, path = []) {
  yield path;
  if (typeof value !== "object" || value === null) return;
  for (const key of Object.keys(value)) yield* pathsIn(value[key], [...path, key]);
}

function replaced(value, [key, ...rest], replacement) {
  if (key === undefined) return replacement;
  const inner = replaced(value[key], rest, replacement);
  return Array.isArray(value) ? value.with(Number(key), inner) : { ...value, [key]: inner };
}

/** The sample with one of its fields, at any depth, or all of it, replaced by an odd value. */
export function withOddField(sample, words) {
  return fc
    .tuple(fc.constantFrom(...pathsIn(sample)), oddJson(words))
    .map(([path, value]) => replaced(sample, path, value));
}
