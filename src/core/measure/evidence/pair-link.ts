import { pairDigest } from "../../operate/erasure/digests.ts";
import type { InteractionRecord } from "./records.ts";

/** A long transcript is cut in the middle, so only this much of a request is the same in both halves for sure. */
const REQUEST_LENGTH = 5000;

/** What ties an interaction to the other answer to its request. It holds digests only. */
export interface PairLink {
  key: string;
  /** Unknown for a half that names no request and has no transcript. */
  request?: string;
  /** Set once a shadow window has taken it in. The first of each variant is a `half`. */
  role?: "half" | "repeat";
}

export function pairLinkOf({ pair, request, transcript }: InteractionRecord): PairLink | undefined {
  if (!pair) return undefined;
  const asked = request ?? transcript?.findLast(({ role }) => role === "user")?.text.slice(0, REQUEST_LENGTH);
  return { key: pairDigest(pair), request: asked ? pairDigest(asked) : undefined };
}
