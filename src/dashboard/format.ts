const UNITS: [seconds: number, name: string][] = [
  [86_400, "day"],
  [3600, "hour"],
  [60, "minute"],
];

export function duration(seconds: number): string {
  const [size, name] = UNITS.find(([unit]) => seconds >= 2 * unit) ?? [1, "second"];
  const amount = Math.max(1, Math.round(seconds / size));
  return `${amount} ${name}${amount === 1 ? "" : "s"}`;
}

export function count(value: number): string {
  return value.toLocaleString("en");
}

export function percent(part: number, whole = 1): string {
  return whole === 0 ? "–" : `${Number(((100 * part) / whole).toFixed(1))}%`;
}

export function score(value: number | null): string {
  return value === null ? "–" : value.toFixed(2);
}

/** A change in the average, with its sign. A drop is a negative change. */
export function change(value: number | null): string {
  if (value === null) return "–";
  const size = Math.abs(value).toFixed(2);
  return Number(size) === 0 ? size : `${value < 0 ? "−" : "+"}${size}`;
}

/** Commits are shown as Git shows them. */
export function short(text: string): string {
  return text.replace(/\b([0-9a-f]{7})[0-9a-f]{33}\b/g, "$1");
}

/** A metric, which can be of any size. */
export function figure(value: number | null): string {
  if (value === null) return "–";
  return value.toLocaleString(
    "en",
    Math.abs(value) >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 },
  );
}

/** Such as `20%`. */
export function stepLabel(name: number | string | undefined): string {
  return typeof name === "number" ? `${name}%` : "Shadow";
}

/** Where a live rollout stands, such as `at 20%`. */
export function whereItIs({ pairs, weight }: { pairs: object | null; weight: number }): string {
  return pairs && weight === 0 ? "in shadow" : `at ${weight}%`;
}
