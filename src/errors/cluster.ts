import { createHash } from "node:crypto";
import { mask } from "./mask.ts";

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
}

/** The cluster of an error: its own fingerprint, or else its type and masked message. */
export function clusterOf(error: ReportedError): Cluster {
  const type = typeName(error.type?.trim() ?? "");
  const template = mask(error.message);
  const key = error.fingerprint ? `fingerprint\n${error.fingerprint}` : `${type}\n${template}`;
  return { id: createHash("sha256").update(key).digest("hex").slice(0, 12), type, template };
}

/** A type goes out in tickets and alerts, so it is kept to a name: up to three words, or what leads a message. */
function typeName(type: string): string {
  const name = /^[\w$.:-]{1,80}(?:(?<!:) [\w.-]{1,20}){0,2}$|^[\w$.:-]{1,80}(?=[\s(])/.exec(type);
  return name?.[0].replace(/[.:]+$/, "") || "Error";
}
