import { findingUrl, interactionUrl } from "../../decide/rollout/links.ts";
import { toIso } from "../../time/duration.ts";
import { link, plain, table } from "../ticket/markdown.ts";
import { renderTicket, type TicketText } from "../ticket/ticket.ts";
import type { Finding, FindingEvent } from "./finding.ts";
import type { UrgencyPart } from "./urgency.ts";

export interface Presentation {
  publicUrl: string;
  shareErrorText: boolean;
}

function formatMinute(time: number): string {
  return `${toIso(time).slice(0, 16).replace("T", " ")} UTC`;
}

function partsTable(parts: UrgencyPart[]): string {
  return table(
    ["Dimension", "Value", "Weight", "From"],
    parts.map(({ name, value, weight, detail }) => [
      name,
      value?.toFixed(2) ?? "unknown",
      weight,
      plain(detail),
    ]),
  );
}

interface SharedError {
  cluster: string;
  type: string;
  template?: string;
}

/** The masked message can still hold users' words, so it leaves the server only if the config says so. */
function sharedError(error: Finding["observation"]["error"], shareErrorText: boolean): SharedError | null {
  if (!error) return null;
  const { cluster, type, template } = error;
  return shareErrorText ? { cluster, type, template } : { cluster, type };
}

function errorSection(error: SharedError | null): string[] {
  if (!error) return [];
  const message = error.template ? plain(error.template) : "The finding's page has its masked message.";
  return ["## Error", `${plain(error.type)}, cluster ${error.cluster}. ${message}`];
}

export function wordFindingTicket(finding: Finding, { publicUrl, shareErrorText }: Presentation): TicketText {
  const { title, beganAt, seen, replies, subjects, urgency, parts, examples, rollouts, variant } =
    finding.observation;
  const url = findingUrl(publicUrl, finding.id);
  const error = sharedError(finding.observation.error, shareErrorText);
  const corrected =
    replies === seen ? "" : `, which stand for about ${replies} once sampling is corrected for`;
  const nearby = rollouts.map(
    ({ id, variant, phase, startedAt }) =>
      `- ${link(variant, `${publicUrl}/#/rollouts/${id}`)}: started ${formatMinute(startedAt)}, ${phase}`,
  );
  const blocks = [
    `**${plain(title)}**`,
    `In 24 hours it was seen in ${seen} replies to ${subjects} subjects${corrected}. Most were served by ${plain(variant)}.` +
      (beganAt === null ? "" : ` It began around ${formatMinute(beganAt)}.`),
    link("The finding, with its trend", url),
    ...errorSection(error),
    `## Urgency ${urgency} of 100`,
    partsTable(parts),
    "## Rollouts around that time",
    nearby.join("\n") || "None.",
    "## Example interactions",
    examples.map((id) => `- ${link(id, interactionUrl(publicUrl, finding.agent, id))}`).join("\n"),
  ];
  return renderTicket(title, blocks, {
    schema: "scoregate.finding/v1",
    id: finding.id,
    agent: finding.agent,
    variant,
    beganAt: beganAt === null ? null : toIso(beganAt),
    replies,
    urgency,
    examples,
    error,
    rollouts: rollouts.map(({ id }) => id),
    url,
  });
}

export function renderComment(
  finding: Finding,
  { kind, message }: FindingEvent,
  { publicUrl }: Presentation,
): string {
  const parts = kind === "triaged" ? [partsTable(finding.observation.parts)] : [];
  return [plain(message), ...parts, link("The finding", findingUrl(publicUrl, finding.id))].join("\n\n");
}
