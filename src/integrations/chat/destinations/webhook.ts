import { Webhook } from "standardwebhooks";
import type { Alert } from "../../../core/report/alert/alert.ts";
import { byStatus } from "../../../engine/jobs/http.ts";
import type { JobOutcome } from "../../../engine/jobs/outcome.ts";
import { type Delivery, type Destination, post } from "../destination.ts";

/** Any receiver, with the signature of Standard Webhooks. */
export function webhook({ url, secret }: { url: string; secret: string }): Destination {
  const signer = new Webhook(secret);
  return {
    gapMs: 0,
    goneStatus: 410,
    send({ event, at, ...data }: Alert, { id, now, signal }: Delivery): Promise<JobOutcome> {
      const body = JSON.stringify({ type: `scoregate.${event.replaceAll("-", "_")}`, timestamp: at, data });
      const headers = {
        "webhook-id": id,
        "webhook-timestamp": String(Math.floor(now / 1000)),
        "webhook-signature": signer.sign(id, new Date(now), body),
      };
      // By the standard, every other answer than 2xx and 410 is tried again.
      return post({ service: "The webhook", url, body, headers, signal }, (response) => {
        const outcome = byStatus("The webhook", response, "");
        return outcome.kind === "failed" && response.status !== 410
          ? { kind: "retry", error: outcome.error }
          : outcome;
      });
    },
  };
}
