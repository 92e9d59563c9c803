import { link, plain } from "../report/ticket/markdown.ts";
import { shortCommit } from "../text/short-commit.ts";
import type { Attempt } from "./attempt.ts";
import { describeCause, describeCitations, describeGathered, describeState } from "./describe.ts";
import type { Diagnosis, Investigation } from "./investigation.ts";

/** A model's words, in a quote that says whose they are. */
export function modelBlocks(heading: string, by: string, text: string): string[] {
  return [`### ${heading}, written by a model (${plain(by)})`, `> ${plain(text)}`];
}

export function diagnosisBlocks(diagnosis: Diagnosis): string[] {
  return [
    ...modelBlocks("Root cause", diagnosis.by, `${describeCause(diagnosis)} ${diagnosis.summary}`),
    plain(describeCitations(diagnosis)),
  ];
}

function gatheredBlocks(found: Investigation): string[] {
  const sections = describeGathered(found).flatMap(({ title, lines }) => [
    `**${title}**`,
    lines.map((line) => `- ${plain(line)}`).join("\n"),
  ]);
  return [`### Evidence, gathered with no model at ${shortCommit(found.commit)}`, ...sections];
}

/** The ticket's comment. `pageUrl` is the page of its rollout or finding. */
export function renderAttemptComment(attempt: Attempt, pageUrl: string): string {
  const { investigation, pullRequest, reason } = attempt;
  const links = [
    ...(pullRequest ? [link("The pull request", pullRequest.url)] : []),
    link("Every attempt", pageUrl),
  ];
  const blocks = [`**Autofix:** ${plain(describeState(attempt))}`, links.join(" · ")];
  if (!investigation) return blocks.join("\n\n");

  const { diagnosis, agentProblem } = investigation;
  if (diagnosis) blocks.push(...diagnosisBlocks(diagnosis));
  if (agentProblem && agentProblem !== reason) blocks.push(plain(agentProblem));
  return [...blocks, ...gatheredBlocks(investigation)].join("\n\n");
}
