import { type Alert, ICONS } from "../../../core/report/alert/alert.ts";
import { clip, defuse } from "../../../core/report/alert/text.ts";
import { SECOND } from "../../../core/time/duration.ts";
import { byStatus } from "../../../engine/jobs/http.ts";
import { type Destination, post } from "../destination.ts";

const SECTION_LENGTH = 3000;

function escapeMarkup(text: string): string {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

export function slackMessage({ event, headline, details, links }: Alert): Record<string, unknown> {
  const plain = (text: string): object => ({
    type: "section",
    text: { type: "plain_text", text: clip(defuse(text), SECTION_LENGTH), emoji: false },
  });
  const elements = links.map(({ label, url }) => ({
    type: "mrkdwn",
    text: `<${escapeMarkup(url.replaceAll("|", "%7C"))}|${escapeMarkup(label)}>`,
    verbatim: true,
  }));
  return {
    text: clip(escapeMarkup(defuse([headline, ...details].join(" "))), SECTION_LENGTH),
    mrkdwn: false,
    unfurl_links: false,
    blocks: [
      plain(`${ICONS[event]} ${headline}`),
      ...details.map(plain),
      ...(links.length > 0 ? [{ type: "context", elements }] : []),
    ],
  };
}

export function slackWebhook({ url }: { url: string }): Destination {
  return {
    gapMs: SECOND,
    send: (alert, { signal }) =>
      post({ service: "Slack", url, body: JSON.stringify(slackMessage(alert)), signal }, (response, text) =>
        // Slack's errors are single words. Anything else is some proxy's page, which could echo the URL.
        byStatus("Slack", response, /^\w{1,60}$/.test(text) ? text : ""),
      ),
  };
}
