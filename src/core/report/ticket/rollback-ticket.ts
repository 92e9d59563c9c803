import type { RegressionCode } from "../../decide/gate/abort-codes.ts";
import { formatScore, formatShare } from "../../decide/gate/format.ts";
import {
  describeLimit,
  formatFigure,
  guardrailLabel,
} from "../../decide/gate/guardrails/describe-guardrail.ts";
import { COHORT_QUERY } from "../../decide/rollout/links.ts";
import { ARMS } from "../../decide/split/split.ts";
import { counted } from "../../text/excerpts.ts";
import { link, plain, table } from "./markdown.ts";
import type { TicketData } from "./rollback-schema.ts";
import { renderTicket, type TicketText } from "./ticket.ts";

/** What the title says went wrong. */
const CAUSES: Record<RegressionCode, (data: TicketData) => string> = {
  "score-drop": ({ verdict }) => `scores dropped by ${formatScore(verdict.drop ?? 0, verdict.maxDrop)}`,
  "error-surge": ({ errorClusters }) => `${errorClusters[0]?.type} surged`,
  guardrail: ({ guardrails = [] }) => `${guardrails.slice(0, 1).map(guardrailLabel)} is past its guardrail`,
  crashes: ({ canary }) => (canary.outOfMemory ? "it ran out of memory" : "it kept crashing"),
};

export function wordRollbackTicket(data: TicketData): TicketText<TicketData> {
  const what = data.verdict.shadow ? "stopped in shadow" : "rolled back";
  const title = `${data.agent}: ${data.canary.variant} ${what}, ${CAUSES[data.verdict.code](data)}`;
  return renderTicket(title, blocksOf(data), data);
}

function blocksOf(data: TicketData): string[] {
  const { verdict, links } = data;
  const score = (value: number | null): string =>
    value === null ? "none" : formatScore(value, verdict.maxDrop);
  const share = (value: number): string => formatShare({ count: value, of: 1 });
  const section = (title: string, header: string[], rows: (string | number)[][]): string[] =>
    rows.length === 0 ? [] : [`## ${title}`, table(header, rows)];
  const hasTemplates = data.errorClusters.some(({ template }) => template);

  return [
    `**${plain(data.agent)}**: ${plain(verdict.message)} ${describeUsers(data)}`,
    `${link("The rollout", links.rollout)} · ${link("Its cohort, worst first", `${links.rollout}${COHORT_QUERY}`)}`,
    table(
      ["Arm", "Variant", "Average", "Judged", "Subjects", "Replies", "Failed"],
      ARMS.map((arm) => {
        const { variant, mean, interactions, subjects, replies, failed } = data[arm];
        return [arm, plain(variant), score(mean), interactions, subjects, replies, failed];
      }),
    ),
    ...renderSource(data.source),
    ...renderChanges(data),
    ...section(
      "Guardrails that tripped",
      ["Guardrail", "Baseline", "Canary", "Limit"],
      (data.guardrails ?? []).map((one) => [
        plain(guardrailLabel(one) + (one.detail ? ` (${one.detail})` : "")),
        ...ARMS.map((arm) => formatFigure(one, one[arm])),
        describeLimit(one, one.limit),
      ]),
    ),
    ...(data.isDropEven
      ? ["## Categories", "The drop is even: no category fell clearly more than the others."]
      : []),
    ...section(
      "Categories that got worse",
      ["Category", "Drop", "Baseline", "Canary"],
      data.categories.map((category) => [
        plain(category.name),
        score(category.drop),
        ...ARMS.map((arm) => `${score(category[arm].mean)} (${category[arm].interactions} judged)`),
      ]),
    ),
    ...section(
      "Issues that judges named more often",
      ["Issue", "Baseline", "Canary"],
      data.issues.map((issue) => [
        plain(issue.name),
        ...ARMS.map((arm) => `${share(issue[arm].share)} (${issue[arm].interactions})`),
      ]),
    ),
    ...section(
      "Error clusters",
      [
        "Error",
        "Cluster",
        "Baseline subjects",
        "Canary subjects",
        ...(hasTemplates ? ["Masked message"] : []),
      ],
      data.errorClusters.map(({ id, type, isNew, surged, subjects, template }) => [
        `${plain(type)}${isNew ? " (new)" : ""}${surged ? " **surged**" : ""}`,
        plain(id),
        subjects.baseline,
        subjects.canary,
        ...(hasTemplates ? [plain(template ?? "")] : []),
      ]),
    ),
    ...section(
      "Worst interactions",
      ["Interaction", "Score"],
      data.worstInteractions.map((one) => [
        one.url ? link(one.id, one.url) : plain(one.id),
        one.failed ? "failed" : score(one.score),
      ]),
    ),
  ];
}

function describeUsers({ verdict: { shadow }, baseline }: TicketData): string {
  if (!shadow) return `Traffic is sent back to ${plain(baseline.variant)}.`;
  if (shadow.repliesSeen === 0) return "No user met the change.";
  return `No user was assigned the change, but ${counted(shadow.repliesSeen, "reply", "replies")} of it came without shadow: true.`;
}

function renderChanges({ changes = [], links }: TicketData): string[] {
  if (changes.length === 0) return [];
  const lines = changes.map(({ path, baseline, canary }) => {
    const values = baseline && canary ? `: ${plain(baseline)} → ${plain(canary)}` : "";
    return `- ${plain(path)}${values}`;
  });
  return [
    "## What changed",
    lines.join("\n"),
    `${link("The rollout's page", links.rollout)} has the full diff.`,
  ];
}

function renderSource(source: TicketData["source"]): string[] {
  const { url, commit, title, author } = source ?? {};
  const lines: string[] = [];
  if (url) lines.push(`- Change: ${link(title ?? "the source", url)}`);
  else if (title) lines.push(`- Change: ${plain(title)}`);
  if (commit) lines.push(`- Commit to revert: ${plain(commit)}`);
  if (author) lines.push(`- Author: ${plain(author)}`);
  return lines.length === 0 ? [] : ["## Source", lines.join("\n")];
}
