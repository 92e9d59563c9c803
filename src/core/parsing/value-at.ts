/** The value at a path such as `choices[0].message.content` or `messages.-1.text`. A negative place counts from the end. */
export function valueAt(value: unknown, path: string): unknown {
  let found = value;
  for (const key of path.split(/[.[\]]/).filter(Boolean)) {
    if (Array.isArray(found)) found = /^-?\d+$/.test(key) ? found.at(Number(key)) : undefined;
    else
      found =
        Object.hasOwn(Object(found), key) && typeof found === "object"
          ? (found as Record<string, unknown>)[key]
          : undefined;
  }
  return found;
}

/** Undefined if the text is not JSON. */
export function parseIfJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
