import { type Alert, ICONS } from "../../../core/report/alert/alert.ts";
import { clip, defuse } from "../../../core/report/alert/text.ts";
import { SECOND } from "../../../core/time/duration.ts";
import { byStatus } from "../../../engine/jobs/http.ts";
import { type Destination, post } from "../destination.ts";

/** Teams refuses a message of over 28 KB, and a character can take four bytes here. */
const TEXT_LENGTH = 5000;

/** A run of text is not read as Markdown. A zero-width space keeps `{{DATE(…)}}` from being read as a function. */
function paragraph(text: string, weight: "bolder" | "default"): object {
  const run = { type: "TextRun", text: defuse(text).replaceAll("{{", "{\u200b{"), weight };
  return { type: "RichTextBlock", inlines: [run] };
}

function card({ event, headline, details, links }: Alert): object {
  const lengthOfEach = Math.floor(TEXT_LENGTH / 2 / details.length);
  return {
    type: "AdaptiveCard",
    version: "1.2",
    msteams: { width: "Full" },
    body: [
      paragraph(clip(`${ICONS[event]} ${headline}`, TEXT_LENGTH / 2), "bolder"),
      ...details.map((detail) => paragraph(clip(detail, lengthOfEach), "default")),
    ],
    actions: links.map(({ label, url }) => ({ type: "Action.OpenUrl", title: label, url })),
  };
}

/** The webhook of a Teams workflow. */
export function teams({ url }: { url: string }): Destination {
  return {
    gapMs: SECOND,
    send(alert, { signal }): ReturnType<Destination["send"]> {
      const attachment = {
        contentType: "application/vnd.microsoft.card.adaptive",
        contentUrl: null,
        content: card(alert),
      };
      const body = JSON.stringify({ type: "message", attachments: [attachment] });
      return post({ service: "Teams", url, body, signal }, (response) => byStatus("Teams", response, ""));
    },
  };
}
