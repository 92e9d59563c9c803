export type RefusalKind =
  "invalid" | "unauthenticated" | "forbidden" | "not-found" | "conflict" | "too-large" | "busy";

/** A request that was turned down and changed nothing. The message is written for the user. */
export class Refusal extends Error {
  readonly kind: RefusalKind;

  constructor(kind: RefusalKind, message: string) {
    super(message);
    this.kind = kind;
  }
}

export function messageOf(error: unknown): string {
  if (error instanceof AggregateError) return messageOf(error.errors[0]);
  return error instanceof Error ? error.message : String(error);
}
