import { type Alert, ICONS } from "../../../core/report/alert/alert.ts";
import { clip } from "../../../core/report/alert/text.ts";
import { link, plain } from "../../../core/report/ticket/markdown.ts";
import { SECOND } from "../../../core/time/duration.ts";
import { boundedWait, byStatus } from "../../../engine/jobs/http.ts";
import type { JobOutcome } from "../../../engine/jobs/outcome.ts";
import { type Delivery, type Destination, fieldsOf, post } from "../destination.ts";

const CONTENT_LENGTH = 2000;
const DESCRIPTION_LENGTH = 4096;

export function discord({ url }: { url: string }): Destination {
  // Without this, Discord answers 204 even when it has not kept the message.
  const confirmed = new URL(url);
  confirmed.searchParams.set("wait", "true");
  return {
    gapMs: 500,
    goneStatus: 404,
    send({ event, headline, details, links }: Alert, { signal }: Delivery): Promise<JobOutcome> {
      const description = [
        links.map(({ label, url }) => link(label, url)).join(" · "),
        ...details.map(plain),
      ].join("\n");
      const body = JSON.stringify({
        content: clip(`${ICONS[event]} ${plain(headline)}`, CONTENT_LENGTH),
        // Discord refuses an empty embed.
        embeds: description.trim() ? [{ description: clip(description, DESCRIPTION_LENGTH) }] : [],
        allowed_mentions: { parse: [] },
      });
      return post({ service: "Discord", url: confirmed.href, body, signal }, (response, text) => {
        const outcome = byStatus("Discord", response, "");
        const asked = boundedWait(Number(fieldsOf(text).retry_after) * SECOND);
        return outcome.kind === "retry" && asked ? { ...outcome, afterMs: asked } : outcome;
      });
    },
  };
}
