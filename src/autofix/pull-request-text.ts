import type { Attempt, Draft } from "../core/fix/attempt.ts";
import type { QueuedTicket } from "../core/fix/queued-ticket.ts";
import { diagnosisBlocks, modelBlocks } from "../core/fix/render-comment.ts";
import { citedIds } from "../core/operate/erasure/attempt-words.ts";
import { withoutIds } from "../core/operate/erasure/names.ts";
import { link, plain, ZERO_WIDTH_SPACE } from "../core/report/ticket/markdown.ts";
import { startOf } from "../core/text/excerpts.ts";
import { isTestboxManifest, isTestFile } from "./file-kinds.ts";
import type { ChangedFile } from "./guardrails/changed-files.ts";
import { findRewrittenTests } from "./guardrails/weaker-checks.ts";

const BODY_CHARACTERS = 65_000;

/**
 * GitHub and Linear act on an issue that a pull request or a commit says it "closes" or "fixes": `GH-7`, `#7`,
 * `ENG-7`, or its address. This text reads the same, and names none.
 */
export function withoutIssueNames(text: string): string {
  return text.replace(
    /\b[a-z][a-z\d]*-(?=\d+\b)|#(?=\d)|\/(?:issues|pull)\/(?=\d)/gi,
    `$&${ZERO_WIDTH_SPACE}`,
  );
}

export function pullRequestBody(
  ticket: QueuedTicket,
  attempt: Attempt,
  draft: Draft,
  { files, weakerChecks }: { files: ChangedFile[]; weakerChecks: string | null },
): string {
  const { change, summary, checks, proof } = draft;
  const diagnosis = attempt.investigation?.diagnosis;
  // A repository can have more readers than a ticket, and an interaction's id can name a user.
  const fromModel = (text: string): string => withoutIssueNames(withoutIds(text, citedIds(attempt)));
  // "Fixes" and "Refs" would both have Linear move the ticket. Only a merge moves it, and only triage closes it.
  const reference = ticket.url ? `Related to ${link(ticket.name, ticket.url)}: ` : "";
  const title = plain(withoutIssueNames(ticket.title));
  const blocks = [`${reference}${title}. ${link("The evidence", ticket.pageUrl)}`];

  if (change.kind === "revert") {
    blocks.push(
      `This reverts ${change.commit}, which was rolled back and is still on the branch, ` +
        "so it would go out again with the next merge. No model wrote this change.",
    );
    if (weakerChecks)
      blocks.push(`**It also undoes what that commit did to the checks.** ${plain(weakerChecks)}`);
  } else {
    const untested = files.some(({ path }) => isTestFile(path) || isTestboxManifest(path))
      ? ""
      : " It adds no test.";
    blocks.push(
      `**A coding agent wrote this change, after reading strangers' text. Review it as you would a stranger's.**${untested}`,
    );
  }
  const rewritten = findRewrittenTests(files);
  if (rewritten.length > 0)
    blocks.push(
      `**It changes or deletes lines of tests**, in ${plain(startOf(rewritten.join(", "), 1000))}.`,
    );
  if (summary)
    blocks.push(...modelBlocks("The change", diagnosis?.by ?? "the coding agent", fromModel(summary)));
  if (diagnosis) {
    const citations = diagnosis.citations.filter((citation) => !("interaction" in citation));
    blocks.push(...diagnosisBlocks({ ...diagnosis, citations, summary: fromModel(diagnosis.summary) }));
  }
  blocks.push("### Checks that passed", checks.map((check) => `- ${plain(startOf(check, 200))}`).join("\n"));
  return startOf([...blocks, ...(proof ? [proof] : [])].join("\n\n"), BODY_CHARACTERS);
}
