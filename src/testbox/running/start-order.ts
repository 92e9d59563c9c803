import type { Service } from "../manifest/manifest.ts";

export async function startInOrder(
  services: Record<string, Service>,
  start: (name: string) => Promise<void>,
): Promise<void> {
  for (const group of startOrder(services)) {
    // All are waited for, so that none is still starting when the next try begins.
    const results = await Promise.allSettled(group.map(start));
    for (const result of results) if (result.status === "rejected") throw result.reason;
  }
}

/** Groups of services that start together, each after those whose aliases it uses. A cycle starts as one group. */
export function startOrder(services: Record<string, Service>): string[][] {
  const groups: string[][] = [];
  let waiting = Object.keys(services);
  while (waiting.length > 0) {
    const needsAnother = (name: string): boolean =>
      Object.values(services[name]?.env ?? {}).some(
        (value) => typeof value !== "string" && value.alias !== name && waiting.includes(value.alias),
      );
    const free = waiting.filter((name) => !needsAnother(name));
    const group = free.length > 0 ? free : waiting;
    groups.push(group);
    waiting = waiting.filter((name) => !group.includes(name));
  }
  return groups;
}
