import { toIso } from "../../time/duration.ts";
import type { Alert } from "../alert/alert.ts";
import { link, plain, table } from "../ticket/markdown.ts";
import type { Digest, Scored, Topic } from "./digest.ts";

const TOPIC_TITLES: Record<Topic, string> = {
  opened: "Findings opened",
  verified: "Fixes verified",
  reopened: "Findings reopened",
  promoted: "Rollouts promoted",
  rolledBack: "Rollouts rolled back",
  fixDrafted: "Pull requests drafted",
  fixMerged: "Pull requests merged",
  fixClosed: "Pull requests closed",
  fixReverted: "Pull requests reverted",
};
const MAX_ROWS = { ticket: 50, chat: 6 };

export function digestHeadline(digest: Digest): string {
  const count = (topic: Topic): number => textsOf(digest, topic).length;
  return (
    `Digest of ${digest.date}. Findings: ${count("opened")} opened, ${count("verified")} verified, ${count("reopened")} reopened. ` +
    `Rollouts: ${count("promoted")} promoted, ${count("rolledBack")} rolled back.`
  );
}

/** The digest as Markdown, for a comment on the month's ticket. */
export function renderDigest(digest: Digest, problems: string[], publicUrl: string): string {
  return [
    `**${digestHeadline(digest)}**`,
    ...Object.entries(TOPIC_TITLES).flatMap(([topic, title]) => markdownList(title, textsOf(digest, topic))),
    ...markdownList("What this run could not do", problems),
    ...scoreSections(digest).flatMap(([title, rows]) => markdownScores(title, rows)),
    link("Findings", `${publicUrl}/#/findings`),
  ].join("\n\n");
}

function markdownList(title: string, texts: string[]): string[] {
  if (texts.length === 0) return [];
  const lines = truncate(texts, MAX_ROWS.ticket).map((text) => `- ${plain(text)}`);
  return [`### ${title}`, lines.join("\n")];
}

function markdownScores(title: string, rows: Scored[]): string[] {
  if (rows.length === 0) return [];
  const cells = rows
    .slice(0, MAX_ROWS.ticket)
    .map(({ agent, name, judged, mean, change }) => [
      plain(agent),
      plain(name),
      mean.toFixed(2),
      change === null ? "" : signed(change),
      judged,
    ]);
  return [
    `### ${title}`,
    table(["Agent", "Name", "Average", "Change", "Judged"], cells),
    ...overflowNote(rows, MAX_ROWS.ticket),
  ];
}

/** The digest as a chat alert, with a line for each section. */
export function digestAlert(digest: Digest, problems: string[], publicUrl: string, now: number): Alert {
  return {
    event: "digest",
    at: toIso(now),
    agent: "",
    rolloutId: null,
    headline: digestHeadline(digest),
    details: [
      ...Object.entries(TOPIC_TITLES).flatMap(([topic, title]) => chatLine(title, textsOf(digest, topic))),
      ...scoreSections(digest).flatMap(([title, rows]) => chatLine(title, rows.map(describeScore))),
      ...chatLine("Not done", problems),
    ],
    links: [{ label: "Findings", url: `${publicUrl}/#/findings` }],
  };
}

function chatLine(title: string, texts: string[]): string[] {
  if (texts.length === 0) return [];
  return [`${title}: ${truncate(texts, MAX_ROWS.chat).join("; ")}`];
}

function describeScore({ agent, name, mean, change }: Scored): string {
  return `${agent} ${name} ${mean.toFixed(2)}${change === null ? "" : ` (${signed(change)})`}`;
}

function textsOf({ happenings }: Digest, topic: string): string[] {
  return happenings.filter((happening) => happening.topic === topic).map(({ text }) => text);
}

function scoreSections({ categories, models }: Digest): [title: string, rows: Scored[]][] {
  const byChange = categories.toSorted(
    (left, right) => Math.abs(right.change ?? 0) - Math.abs(left.change ?? 0),
  );
  const byVolume = models.toSorted((left, right) => right.judged - left.judged);
  return [
    ["Scores by category, largest change first", byChange],
    ["Scores by model", byVolume],
  ];
}

function signed(change: number): string {
  return `${change <= -0.005 ? "−" : "+"}${Math.abs(change).toFixed(2)}`;
}

function truncate(texts: string[], limit: number): string[] {
  return [...texts.slice(0, limit), ...overflowNote(texts, limit)];
}

function overflowNote(items: unknown[], limit: number): string[] {
  return items.length > limit ? [`and ${items.length - limit} more`] : [];
}
