import { createHmac } from "node:crypto";
import { type Alert, ICONS } from "../../../core/report/alert/alert.ts";
import { clip, defuse } from "../../../core/report/alert/text.ts";
import { SECOND } from "../../../core/time/duration.ts";
import { byStatus } from "../../../engine/jobs/http.ts";
import type { JobOutcome } from "../../../engine/jobs/outcome.ts";
import { type Delivery, type Destination, fieldsOf, post } from "../destination.ts";

/** A body may have 20 KB, and a character can take three bytes. */
const LINE_LENGTH = 800;
const RATE_LIMITED = 11232;
/** It stands for a bad body and for a rate limit. Only the message tells which. */
const BAD_OR_LIMITED = 9499;

const REFUSALS: Record<number, string> = {
  19001: "the webhook's token is wrong",
  19021: "the secret or this machine's clock is wrong",
  19022: "this address is not allowed",
  19024: "the message lacks the bot's keyword",
};

/** The secret goes in the key, and the message is empty. */
export function feishuSignature(timestamp: string, secret: string): string {
  return createHmac("sha256", `${timestamp}\n${secret}`).digest("base64");
}

/** A custom bot of Feishu or Lark. */
export function feishu({ url, secret }: { url: string; secret?: string }): Destination {
  return {
    gapMs: 600,
    send({ event, headline, details, links }: Alert, { now, signal }: Delivery): Promise<JobOutcome> {
      const lines = [`${ICONS[event]} ${headline}`, ...details].map((text) => [
        { tag: "text", text: clip(defuse(text), LINE_LENGTH) },
      ]);
      const anchors = links.map((link) => [{ tag: "a", text: link.label, href: link.url }]);
      const timestamp = String(Math.floor(now / SECOND));
      const body = JSON.stringify({
        msg_type: "post",
        content: { post: { en_us: { title: "Scoregate", content: [...lines, ...anchors] } } },
        ...(secret && { timestamp, sign: feishuSignature(timestamp, secret) }),
      });
      // Most refusals come with the status 200.
      return post({ service: "Feishu", url, body, signal }, (response, text) => {
        const fields = fieldsOf(text);
        const code = Number(fields.code);
        if (code === RATE_LIMITED || (code === BAD_OR_LIMITED && /too many/i.test(String(fields.msg))))
          return { kind: "retry", error: "Feishu's rate limit was reached", afterMs: 10 * SECOND };
        if (code === 0 || !response.ok) return byStatus("Feishu", response, "");
        return {
          kind: "failed",
          error: `Feishu answered ${code}: ${REFUSALS[code] ?? "it did not take the message"}`,
        };
      });
    },
  };
}
