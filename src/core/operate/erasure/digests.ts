import { hash, randomUUID } from "node:crypto";

// What must be recognised after an erasure is kept as a digest, which does not give the text back.

function digest(...parts: string[]): string {
  return hash("sha256", parts.join("\n")).slice(0, 32);
}

/** Empty for an interaction that has no subject. */
export function subjectDigest(subject: string | null): string {
  return subject === null ? "" : digest("subject", subject);
}

export function interactionDigest(agent: string, id: string): string {
  return digest("interaction", agent, id);
}

/** For a pair's id and its request, which are only ever compared. */
export function pairDigest(text: string): string {
  return digest("pair", text);
}

export function templateDigest(template: string): string {
  return digest("template", template);
}

/** The id under which an erased interaction's figures are kept. Its own could name its user. */
export function erasedId(agent: string, id: string): string {
  return `erased-${interactionDigest(agent, id)}`;
}

/** The subject under which they are kept. */
export function newAlias(): string {
  return `erased-${randomUUID()}`;
}
