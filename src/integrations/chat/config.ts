import { z } from "zod";
import { agentName, globs, httpUrl, secret } from "../../core/parsing/fields.ts";
import { matchGlobs } from "../../core/parsing/globs.ts";
import { section } from "../../core/parsing/issues.ts";
import { ALERT_EVENTS, type Alert, PROGRESS_EVENTS } from "../../core/report/alert/alert.ts";
import { PAGER_CAUSES } from "../../core/report/alert/pager.ts";
import type { Destination } from "./destination.ts";
import { discord } from "./destinations/discord.ts";
import { feishu } from "./destinations/feishu.ts";
import { slackWebhook } from "./destinations/slack.ts";
import { slackBot } from "./destinations/slack-bot.ts";
import { teams } from "./destinations/teams.ts";
import { webhook } from "./destinations/webhook.ts";

const shared = {
  name: agentName.optional(),
  agents: globs.optional(),
  events: z.array(z.enum(ALERT_EVENTS)).min(1).optional(),
};

const signingSecret = z
  .string()
  .regex(
    /^whsec_(?:[A-Za-z0-9+/]{4}){8,21}(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?$/,
    "must be whsec_ and then 24 to 64 bytes in base64",
  );

const destination = z.discriminatedUnion("kind", [
  section({ kind: z.literal("slack"), url: httpUrl, ...shared }),
  section({
    kind: z.literal("slack-bot"),
    token: secret,
    channel: z.string().min(1),
    apiUrl: httpUrl.default("https://slack.com/api"),
    ...shared,
  }),
  section({ kind: z.literal("feishu"), url: httpUrl, secret: secret.optional(), ...shared }),
  section({ kind: z.literal("discord"), url: httpUrl, ...shared }),
  section({ kind: z.literal("teams"), url: httpUrl, ...shared }),
  section({ kind: z.literal("webhook"), url: httpUrl, secret: signingSecret, ...shared }),
  section({
    kind: z.literal("pagerduty"),
    routingKey: secret.length(32, "must be the 32 characters of an Events API v2 integration key"),
    url: httpUrl.default("https://events.pagerduty.com/v2/enqueue"),
    ...shared,
    events: z.array(z.enum(PAGER_CAUSES)).min(1).optional(),
  }),
]);

/** `slack`, `slack-2` and so on. */
export function defaultName(kind: string, earlier: number): string {
  return earlier === 0 ? kind : `${kind}-${earlier + 1}`;
}

/** Each destination has a name, under which its jobs wait across restarts. */
export const chatConfig = z.array(destination).transform((destinations, context) => {
  const named = destinations.map((one, index) => {
    const sameKind = destinations.slice(0, index).filter(({ kind }) => kind === one.kind).length;
    return { ...one, name: one.name ?? defaultName(one.kind, sameKind), isNamed: one.name !== undefined };
  });
  const repeated = named.findIndex(
    ({ name }, index) => named.findIndex((other) => other.name === name) < index,
  );
  if (repeated >= 0) context.addIssue({ code: "custom", path: [repeated, "name"], message: "is used twice" });
  return named;
});

export type DestinationConfig = z.output<typeof chatConfig>[number];
/** A pager has incidents that open and resolve. Every other destination gets messages. */
export type PagerConfig = Extract<DestinationConfig, { kind: "pagerduty" }>;
export type ChatConfig = Exclude<DestinationConfig, PagerConfig>;

export function destinationFor(config: ChatConfig): Destination {
  switch (config.kind) {
    case "slack":
      return slackWebhook(config);
    case "slack-bot":
      return slackBot(config);
    case "feishu":
      return feishu(config);
    case "discord":
      return discord(config);
    case "teams":
      return teams(config);
    case "webhook":
      return webhook(config);
  }
}

/** By default, progress goes only where a thread keeps it out of the way. */
export function wants({ kind, agents, events }: ChatConfig, { agent, event }: Alert): boolean {
  if (agents && !matchGlobs(agents)(agent)) return false;
  if (events) return events.some((wanted) => wanted === event);
  return kind === "slack-bot" || !PROGRESS_EVENTS.includes(event);
}
