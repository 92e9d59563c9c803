export type ValuePath = (string | number)[];

export const VARIABLE = /\$\{(\w+)\}/g;

/** The names of the `${NAME}` in a text. */
export function variablesIn(text: string): string[] {
  return [...text.matchAll(VARIABLE)].map(([, name]) => String(name));
}

/** A copy of parsed YAML or JSON in which each text has been changed. Keys stay as they are. */
export function mapTexts<Value>(
  value: Value,
  change: (text: string, path: ValuePath) => unknown,
  path: ValuePath = [],
): Value {
  if (typeof value === "string") return change(value, path) as Value;
  if (Array.isArray(value))
    return value.map((item, index) => mapTexts(item, change, [...path, index])) as Value;
  if (typeof value !== "object" || value === null) return value;
  const entries = Object.entries(value).map(([key, inner]) => [key, mapTexts(inner, change, [...path, key])]);
  return Object.fromEntries(entries) as Value;
}

/** Reads the `${NAME}` in a file's values from an environment, and remembers those that it has read. */
export interface VariableReader {
  used: Record<string, string>;
  /** Reports one that is unset. */
  read(name: string, path: ValuePath): string;
  fillIn(text: string, path: ValuePath): string;
}

export function createVariableReader(
  env: Record<string, string | undefined>,
  report: (fault: { path: ValuePath; message: string }) => void,
): VariableReader {
  const used: Record<string, string> = {};
  const read = (name: string, path: ValuePath): string => {
    const value = env[name]?.trim() ?? "";
    if (value) used[name] = value;
    else report({ path, message: `the environment variable ${name} is unset or empty` });
    return value;
  };
  const fillIn = (text: string, path: ValuePath): string => {
    if (/\$\{\w+:?[-=?+]/.test(text)) report({ path, message: "a variable cannot have a default here" });
    return text.replace(VARIABLE, (_, name: string) => read(name, path));
  };
  return { used, read, fillIn };
}
