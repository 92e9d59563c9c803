import { type Incident, isHarmingUsers } from "../../../core/report/alert/pager.ts";
import { clip } from "../../../core/report/alert/text.ts";
import { byStatus } from "../../../engine/jobs/http.ts";
import type { JobOutcome } from "../../../engine/jobs/outcome.ts";
import type { PagerConfig } from "../config.ts";
import { post } from "../destination.ts";

// PagerDuty's Events API v2. Sending an event twice does no harm, and neither does resolving what is not open.

const SUMMARY_LENGTH = 1024;

function sendEvent(
  { url, routingKey }: PagerConfig,
  event: object,
  signal: AbortSignal,
): Promise<JobOutcome> {
  const body = JSON.stringify({ routing_key: routingKey, ...event });
  return post({ service: "PagerDuty", url, body, signal }, (response) => byStatus("PagerDuty", response, ""));
}

export function trigger(
  config: PagerConfig,
  { key, agent, cause, summary, nextStep }: Incident,
  rolloutUrl: string,
  signal: AbortSignal,
): Promise<JobOutcome> {
  const payload = {
    summary: clip(summary, SUMMARY_LENGTH),
    source: agent,
    severity: isHarmingUsers(cause) ? "critical" : "warning",
    class: cause,
    custom_details: { what: summary, next: nextStep },
  };
  const links = [{ href: rolloutUrl, text: "Rollout" }];
  const client = { client: "Scoregate", client_url: rolloutUrl };
  return sendEvent(config, { event_action: "trigger", dedup_key: key, payload, links, ...client }, signal);
}

export function resolve(config: PagerConfig, key: string, signal: AbortSignal): Promise<JobOutcome> {
  return sendEvent(config, { event_action: "resolve", dedup_key: key }, signal);
}
