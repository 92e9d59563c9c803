import { type Cluster, clustersToday } from "../../measure/errors/cluster.ts";
import { mask } from "../../measure/errors/mask.ts";
import type { Interaction, InteractionError } from "../../measure/evidence/interaction.ts";
import { clustersIn, type FindingKey, keyOfClusters } from "./finding-key.ts";
import type { TrafficSummary } from "./traffic-summary.ts";

// A release can cluster an error differently than the one that stored it. A cluster that has emptied is then no sign
// of a fix. Nothing records which release that was: every run clusters a ticket's stored errors again, and looks.

/** The share of errors that are alone in their clusters estimates how much of a fault no known cluster will hold. */
const MAX_SHARE_ALONE = 0.1;

const NO_ERRORS =
  "Its errors have expired or were erased, so triage cannot tell a fix from a change in how errors are clustered.";
const SCATTERED = "Its errors now fall into more clusters than triage can follow.";

export interface FollowedClusters {
  /** The clusters that the fault has had, and those that it has today. */
  findingKey: FindingKey;
  /** Why the fault could go on with none of these clusters showing it. */
  doubt: string | null;
  /** The stored clusters of its errors that are masked differently today. */
  outdated: Cluster[];
}

/** The cluster of a stored error, and the ids that the error would get today. */
export interface Reclustered {
  cluster: Cluster;
  ids: string[];
}

/** The errors that still have their text. */
export function readableErrors({ errors, isErased }: Interaction): InteractionError[] {
  return isErased ? [] : errors;
}

/** `errors` are stored ones, of which those in the key's clusters are the fault's own. */
export function followClusters(findingKey: FindingKey, errors: InteractionError[]): FollowedClusters {
  const clusters = new Set(clustersIn(findingKey));
  const own = errors.filter(({ cluster }) => clusters.has(cluster.id));
  if (own.length === 0) return { findingKey, doubt: NO_ERRORS, outdated: [] };

  const counts = new Map<string, number>();
  const moved: string[][] = [];
  const outdated = new Map<string, Cluster>();
  for (const error of own) {
    const ids = clustersToday(error);
    for (const id of ids) counts.set(id, (counts.get(id) ?? 0) + 1);
    if (ids.includes(error.cluster.id)) continue;
    moved.push(ids);
    if (mask(error.message) !== error.cluster.template) outdated.set(error.cluster.id, error.cluster);
  }
  const isAlone = (ids: string[]): boolean => ids.every((id) => counts.get(id) === 1);
  const isScattered = moved.filter(isAlone).length > MAX_SHARE_ALONE * own.length;
  for (const id of moved.flat()) clusters.add(id);
  return {
    findingKey: keyOfClusters([...clusters]),
    doubt: isScattered ? SCATTERED : null,
    outdated: [...outdated.values()],
  };
}

/** Why quiet clusters do not show that the fault is gone from `replies`, whose errors `examples` stand for. */
export function whyNotGone(
  { findingKey, doubt, outdated }: FollowedClusters,
  replies: TrafficSummary,
  examples: Reclustered[],
): string | null {
  if (doubt) return doubt;
  const own = new Set(clustersIn(findingKey));
  const seen = new Set(replies.flatMap(({ tallies }) => [...tallies.keys()].flatMap(clustersIn)));
  const others = examples.filter(({ cluster }) => seen.has(cluster.id) && !own.has(cluster.id));
  const lookalike =
    // A long message is stored cut, and a type that is no name is dropped. Such errors compare only with stored ones.
    others.find(({ ids }) => ids.some((id) => own.has(id))) ??
    // What is no longer masked, such as a date, may have had one value in all of the ticket's errors.
    others.find(({ cluster }) => outdated.some((former) => isCaseOf(cluster, former)));
  return lookalike ? `Errors that read like its own occur in the cluster ${lookalike.cluster.id}.` : null;
}

/** Whether a cluster has the words of a former one, with anything in place of what that had masked. */
function isCaseOf(cluster: Cluster, former: Cluster): boolean {
  if (cluster.isFingerprinted || cluster.type !== former.type) return false;
  let position = 0;
  for (const words of mask(former.template).split(/<\w+>/)) {
    const found = cluster.template.indexOf(words, position);
    if (found < 0) return false;
    position = found + words.length;
  }
  return true;
}
