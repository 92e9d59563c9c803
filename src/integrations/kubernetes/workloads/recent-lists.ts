import type { Clock } from "../../../core/time/clock.ts";
import { SECOND } from "../../../core/time/duration.ts";
import type { KubeObject, Metadata } from "../kinds.ts";

/** Not every kind is watched, and a watch can die silently. */
const MAX_AGE_MS = 30 * SECOND;

/** Null for a kind that cannot be read. */
type List = KubeObject[] | null;

/**
 * One resource's lists of the objects that seldom change. Pods that come and go cause many passes in a row, and
 * those need not read them again.
 */
export interface RecentLists {
  /** Forgets all, if they are old, or if a watch has told of a version that is in none of them. Call it before `get`. */
  dropIfStale(): void;
  get(name: string, read: () => Promise<List>): Promise<List>;
  noteCreated(name: string, object: KubeObject): void;
  noteWatched(metadata: Metadata, isDeleted: boolean): void;
  forget(): void;
}

export function createRecentLists(clock: Clock): RecentLists {
  let lists = new Map<string, List>();
  let watchedVersions: (string | undefined)[] = [];
  let readAt = -Infinity;

  return {
    dropIfStale(): void {
      const known = [...lists.values()]
        .flatMap((list) => list ?? [])
        .map((one) => one.metadata.resourceVersion);
      const hasNews = watchedVersions.some((version) => !known.includes(version));
      watchedVersions = [];
      if (!hasNews && clock.now() < readAt + MAX_AGE_MS) return;
      lists = new Map();
      readAt = clock.now();
    },
    async get(name: string, read: () => Promise<List>): Promise<List> {
      // A read that outlasts its pass must not add to the next one's lists.
      const current = lists;
      if (!current.has(name)) current.set(name, await read());
      return current.get(name) ?? null;
    },
    noteCreated(name: string, object: KubeObject): void {
      const list = lists.get(name);
      if (list) lists.set(name, [...list, object]);
    },
    noteWatched({ resourceVersion }: Metadata, isDeleted: boolean): void {
      if (isDeleted) readAt = -Infinity;
      else watchedVersions.push(resourceVersion);
    },
    forget(): void {
      readAt = -Infinity;
    },
  };
}
