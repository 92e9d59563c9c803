import { z } from "zod";
import { agentName, httpUrl } from "../input/fields.ts";
import { section } from "../input/issues.ts";
import type { Destination } from "./destination.ts";
import { slackWebhook } from "./slack.ts";

const shared = { name: agentName.optional() };

const destination = z.discriminatedUnion("kind", [
  section({ kind: z.literal("slack"), url: httpUrl, ...shared }),
]);

/** Each destination has a name, under which its jobs wait across restarts. */
export const chatConfig = z.array(destination).transform((destinations, context) => {
  const named = destinations.map((one, index) => {
    const sameKind = destinations.slice(0, index).filter(({ kind }) => kind === one.kind).length;
    return { ...one, name: one.name ?? (sameKind === 0 ? one.kind : `${one.kind}-${sameKind + 1}`) };
  });
  const repeated = named.findIndex(
    ({ name }, index) => named.findIndex((other) => other.name === name) < index,
  );
  if (repeated >= 0) context.addIssue({ code: "custom", path: [repeated, "name"], message: "is used twice" });
  return named;
});

export type ChatConfig = z.output<typeof chatConfig>[number];

export function destinationFor(config: ChatConfig): Destination {
  return slackWebhook(config.url);
}
