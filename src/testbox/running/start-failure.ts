import type { Finished } from "../../local/program.ts";

/** A store or a service could not be started. Both texts can hold secrets. */
export class StartFailure extends Error {
  readonly log: string;
  /** It is `failed` if the change was refused for what it would do. */
  readonly outcome: "failed" | "could-not-run";

  constructor(message: string, log = "", outcome: StartFailure["outcome"] = "could-not-run") {
    super(message);
    this.log = log;
    this.outcome = outcome;
  }
}

/** `what` begins the message, as in "The build of support". */
export function requireSuccess(what: string, finished: Finished): void {
  if (finished.code !== 0) throw new StartFailure(`${what} ${finished.description}.`, finished.output);
}
