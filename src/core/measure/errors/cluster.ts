import { createHash } from "node:crypto";
import { mask } from "./mask.ts";

/** A type goes out in tickets and alerts, so only a name is shown: one word, perhaps with a status or before a message. */
const NAME = /^[A-Za-z_$][\w$.:-]{0,79}(?: \d{3})?$|^\d{1,3}$|^[\w$.]{0,70}(?:Error|Exception)(?=[:( ])/;
const UNNAMED = "Error";

export interface ReportedError {
  type?: string | null;
  message: string;
  fingerprint?: string | null;
}

export interface Cluster {
  id: string;
  type: string;
  /** The masked message. Masking can miss users' words, so this leaves the server only when the config says so. */
  template: string;
  /** Set when the id comes from a fingerprint, which is not kept. Older records lack it. */
  isFingerprinted?: true;
}

/** The cluster of an error: its own fingerprint, or else its type and masked message. */
export function clusterOf(error: ReportedError): Cluster {
  const given = error.type?.trim().slice(0, 200) ?? "";
  const name = NAME.exec(given)?.[0];
  const template = mask(error.message);
  const key = error.fingerprint ? `fingerprint\n${error.fingerprint}` : `${name ?? mask(given)}\n${template}`;
  const id = createHash("sha256").update(key).digest("hex").slice(0, 12);
  const cluster = { id, type: name ?? UNNAMED, template };
  return error.fingerprint ? { ...cluster, isFingerprinted: true } : cluster;
}

/** The id that a stored error would get if it were reported today, or both ids that it might. */
export function clustersToday({ cluster, message }: { cluster: Cluster; message: string }): string[] {
  if (cluster.isFingerprinted) return [cluster.id];
  const types = cluster.type === UNNAMED ? [UNNAMED, null] : [cluster.type];
  const ids = types.map((type) => clusterOf({ type, message }).id);
  return ids.includes(cluster.id) ? [cluster.id] : ids;
}
