import { alertHandler } from "../chat/alert-job.ts";
import type { Controller } from "../controller/controller.ts";
import { mergeHandler } from "../github/merge-job.ts";
import { reportHandler } from "../github/report-job.ts";
import type { Handler } from "../jobs/outcome.ts";
import type { Store } from "../store/store.ts";
import type { Clock } from "../time/clock.ts";
import type { Config } from "./config.ts";

/** A handler for each kind of job that the config calls for. */
export async function jobHandlers(
  { chat, linear, github }: Config,
  parts: { store: Store; clock: Clock; controller: Controller },
): Promise<Handler[]> {
  const { store, clock } = parts;
  const handlers = chat.map((destination) => alertHandler(destination, store, clock));
  // Linear's SDK is large, so it is loaded only where it is used.
  if (linear) handlers.push((await import("../linear/ticket-job.ts")).ticketHandler(linear, store, clock));
  if (github) handlers.push(mergeHandler(github, parts), reportHandler(github, store, clock));
  return handlers;
}
