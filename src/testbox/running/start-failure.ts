import type { Finished } from "../../local/program.ts";

/** A store or a service could not be started. Both texts can hold secrets. */
export class StartFailure extends Error {
  readonly log: string;

  constructor(message: string, log = "") {
    super(message);
    this.log = log;
  }
}

/** `what` begins the message, as in "The build of support". */
export function requireSuccess(what: string, finished: Finished): void {
  if (finished.code !== 0) throw new StartFailure(`${what} ${finished.description}.`, finished.output);
}
