import type { Alert } from "../../../core/report/alert/alert.ts";
import { SECOND } from "../../../core/time/duration.ts";
import { byStatus } from "../../../engine/jobs/http.ts";
import type { JobOutcome } from "../../../engine/jobs/outcome.ts";
import { type Delivery, type Destination, fieldsOf, post } from "../destination.ts";
import { slackMessage } from "./slack.ts";

const TRANSIENT_ERRORS = [
  "ratelimited",
  "rate_limited",
  "internal_error",
  "fatal_error",
  "service_unavailable",
  "request_timeout",
];

/** One thread for each rollout. A rollback shows in the channel too. */
export function slackBot({
  token,
  channel,
  apiUrl,
}: {
  token: string;
  channel: string;
  apiUrl: string;
}): Destination {
  return {
    gapMs: SECOND,
    async send(alert: Alert, { signal, thread }: Delivery): Promise<JobOutcome> {
      const root = await thread.get();
      const inThread = root ? { thread_ts: root, reply_broadcast: alert.event === "rolled-back" } : {};
      const request = {
        service: "Slack",
        url: `${apiUrl.replace(/\/$/, "")}/chat.postMessage`,
        headers: { authorization: `Bearer ${token}` },
        body: JSON.stringify({ channel, ...slackMessage(alert), ...inThread }),
        signal,
      };
      let posted: unknown;
      const outcome = await post(request, (response, text) => {
        const { ok, error, ts } = fieldsOf(text);
        posted = ts;
        if (!response.ok || ok === true) return byStatus("Slack", response, "");
        return {
          kind: TRANSIENT_ERRORS.includes(String(error)) ? "retry" : "failed",
          error: `Slack answered ${error}`,
        };
      });
      if (!root && typeof posted === "string") await thread.set(posted);
      return outcome;
    },
  };
}
