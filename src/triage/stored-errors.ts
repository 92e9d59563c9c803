import { clustersToday } from "../core/measure/errors/cluster.ts";
import type { Interaction, InteractionError } from "../core/measure/evidence/interaction.ts";
import { currentKey, type Tracked } from "../core/report/findings/finding.ts";
import { clustersIn } from "../core/report/findings/finding-key.ts";
import { type Reclustered, readableErrors } from "../core/report/findings/follow-clusters.ts";
import { EXAMPLES, type TrafficSummary } from "../core/report/findings/traffic-summary.ts";
import { DAY } from "../core/time/duration.ts";
import { inBatches, inSlices } from "../core/time/slices.ts";
import { idsInClusters, type PageOfIds } from "../store/clusters.ts";
import { listCohortByScore } from "../store/cohort.ts";
import { loadInteractions, type ServedCursor } from "../store/interactions.ts";
import type { Store } from "../store/store.ts";

/** From a cohort or a day. So many nearly always include each part of a fault that is 3% of it. */
const REPLIES_SAMPLED = 100;
const ROWS_IN_SCAN = 2000;
const REPLIES_IN_READ = 200;

export interface StoredErrors {
  /** Of replies that showed a ticket's fault: in its cohort, on the day before it was opened, and on its last day. */
  ofTicket(finding: Tracked): Promise<InteractionError[]>;
  /** Clusters some examples of each of a summary's clusters again. */
  clusterAgain(summary: TrafficSummary): Promise<Reclustered[]>;
}

export function storedErrors(store: Store, agent: string, signal: AbortSignal): StoredErrors {
  const load = async (ids: string[]): Promise<Interaction[]> => {
    signal.throwIfAborted();
    const keys = ids.map((id) => ({ agent, id }));
    return (await store.read((db) => loadInteractions(db, keys))).map(({ interaction }) => interaction);
  };

  const idsInDayBefore = async (time: number, clusters: string[]): Promise<string[]> => {
    const ids: string[] = [];
    let after: ServedCursor | null = { servedAt: time - DAY, id: "" };
    while (after && ids.length < REPLIES_SAMPLED) {
      signal.throwIfAborted();
      const range = { after, to: time + 1, limit: ROWS_IN_SCAN };
      const page: PageOfIds = await store.read((db) => idsInClusters(db, agent, range, clusters));
      ids.push(...page.ids);
      after = page.next;
    }
    return ids.slice(0, REPLIES_SAMPLED);
  };

  const inCohort = async ({ rolloutId, findingKey }: Tracked): Promise<Interaction[]> => {
    if (!rolloutId) return [];
    const [cluster] = clustersIn(findingKey);
    return store.read((db) => listCohortByScore(db, rolloutId, { limit: REPLIES_SAMPLED, cluster }));
  };

  return {
    async ofTicket(finding: Tracked): Promise<InteractionError[]> {
      const clusters = clustersIn(currentKey(finding));
      const { lastSeenAt } = finding.observation;
      const opening = finding.tracking.events.findLast(
        ({ kind }) => kind === "opened" || kind === "reopened",
      );
      const replies = [
        ...(await inCohort(finding)),
        ...(await load(await idsInDayBefore(opening?.at ?? lastSeenAt, clusters))),
        ...(await load(await idsInDayBefore(lastSeenAt, clusters))),
      ];
      const byId = new Map(replies.map((reply) => [reply.id, reply]));
      return [...byId.values()].flatMap(readableErrors);
    },

    async clusterAgain(summary: TrafficSummary): Promise<Reclustered[]> {
      const examples: Reclustered[] = [];
      for (const ids of inBatches(examplesOfClusters(summary), REPLIES_IN_READ)) {
        const errors = (await load(ids)).flatMap(readableErrors);
        await inSlices(errors, (error) =>
          examples.push({ cluster: error.cluster, ids: clustersToday(error) }),
        );
      }
      return examples;
    },
  };
}

/** The newest few of each. */
function examplesOfClusters(summary: TrafficSummary): string[] {
  const byKey = new Map<string, string[]>();
  for (const [findingKey, { examples }] of summary.flatMap(({ tallies }) => [...tallies])) {
    if (clustersIn(findingKey).length === 0) continue;
    byKey.set(findingKey, [...examples, ...(byKey.get(findingKey) ?? [])].slice(0, EXAMPLES));
  }
  return [...new Set([...byKey.values()].flat())];
}
