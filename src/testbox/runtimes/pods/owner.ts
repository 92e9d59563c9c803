import { SECOND, toMs } from "../../../core/time/duration.ts";
import { GROUP, JOB, type Metadata } from "../../../integrations/kubernetes/kinds.ts";
import type { Scratch } from "../../../local/scratch.ts";
import { type BaseCluster, orFail } from "./cluster.ts";
import { relayContainer } from "./relay.ts";

export const TESTBOX_LABEL = `${GROUP}/testbox`;
const PART_LABEL = `${GROUP}/part`;
const RENEWALS_PER_DEADLINE = 5;

/** Gives an object's metadata. `part` is the label by which its Service finds a pod. */
export type Owned = (name: string, part: string) => Metadata & { labels: Record<string, string> };

/**
 * Makes the one owner of all that a testbox has in the cluster: a Job that runs no pod. Its deadline is put off for as
 * long as the scratch is open. Once that has passed, the Job fails and is deleted, and takes what it owns with it.
 */
export async function createOwner(cluster: BaseCluster, scratch: Scratch): Promise<Owned> {
  const { api, namespace, deadline, relayImage } = cluster;
  const metadata = { name: `testbox-${scratch.id}`, namespace, labels: { [TESTBOX_LABEL]: scratch.id } };
  // The wall clock, since the monotonic one stands still while a laptop sleeps and the cluster's does not.
  const createdAt = Date.now();
  const nextDeadline = (): object => ({
    activeDeadlineSeconds: Math.ceil((Date.now() - createdAt + toMs(deadline)) / SECOND),
  });
  const template = { spec: { restartPolicy: "Never", containers: [relayContainer(relayImage, [])] } };
  const job = { metadata, spec: { parallelism: 0, ttlSecondsAfterFinished: 0, ...nextDeadline(), template } };

  scratch.signal.throwIfAborted();
  const creating = api.create<{ metadata: Metadata }>(JOB, job);
  // If this or a renewal fails, the next renewal or the deadline makes up for it.
  scratch.onClose(() => creating.then(() => api.remove(JOB, { metadata })).catch(() => {}));
  const renew = (): Promise<unknown> => api.merge(JOB, { metadata, spec: nextDeadline() }).catch(() => {});
  const renewing = setInterval(renew, toMs(deadline) / RENEWALS_PER_DEADLINE).unref();
  scratch.signal.addEventListener("abort", () => clearInterval(renewing));

  const { uid } = (await orFail("Making the testbox's Job", creating)).metadata;
  const ownerReferences = [{ apiVersion: JOB.apiVersion, kind: JOB.kind, name: metadata.name, uid }];
  return (name, part) => ({
    name,
    namespace,
    labels: { ...metadata.labels, [PART_LABEL]: part },
    ownerReferences,
  });
}
