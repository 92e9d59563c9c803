import { alertHandler } from "../chat/alert-job.ts";
import type { Controller } from "../controller/controller.ts";
import type { Intake } from "../evidence/intake.ts";
import { mergeHandler } from "../github/merge-job.ts";
import { reportHandler } from "../github/report-job.ts";
import type { Handler } from "../jobs/outcome.ts";
import type { Store } from "../store/store.ts";
import type { Clock } from "../time/clock.ts";
import { triageHandler } from "../triage/triage-job.ts";
import type { Config } from "./config.ts";

/** A handler for each kind of job that the config calls for. */
export async function jobHandlers(
  config: Config,
  parts: { store: Store; clock: Clock; controller: Controller; intake: Intake; publicUrl(): string },
): Promise<Handler[]> {
  const { chat, linear, github, judge, triage } = config;
  const { store, clock } = parts;
  const handlers = [
    ...chat.map((destination) => alertHandler(destination, store, clock)),
    triageHandler(config, parts),
  ];
  // The SDKs of Linear and of the model providers are large, so they are loaded only where they are used.
  if (judge) handlers.push((await import("../judge/judge-job.ts")).judgeHandler(judge, parts));
  if (linear) handlers.push((await import("../linear/ticket-job.ts")).ticketHandler(linear, store, clock));
  if (linear && triage.enabled) {
    const { updateHandler } = await import("../triage/update-job.ts");
    handlers.push(updateHandler({ ...linear, reviewState: triage.reviewState }, store, clock));
  }
  if (github) handlers.push(mergeHandler(github, parts), reportHandler(github, store, clock));
  return handlers;
}
