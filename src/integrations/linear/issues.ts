import type { TicketLink } from "../../core/report/ticket/ticket.ts";
import { JobFailure } from "../../engine/jobs/outcome.ts";
import { ALREADY_EXISTS, type LinearRequest } from "./api.ts";
import { findState } from "./workflow.ts";

const TICKET_LABEL = "scoregate";
const HIGH_PRIORITY = 2;
const TITLE_LENGTH = 255;

export async function findTeam(request: LinearRequest, key: string): Promise<string> {
  const { teams } = await request<{ teams: { nodes: { id: string }[] } }>(
    "query Team($key: String!) { teams(filter: { key: { eq: $key } }) { nodes { id } } }",
    { key },
  );
  const [team] = teams.nodes;
  if (!team) throw new JobFailure({ kind: "failed", error: `Linear has no team with the key ${key}` });
  return team.id;
}

/** The label's id, made if need be. Null if this key may not make labels: a ticket without one beats none. */
async function ensureLabel(request: LinearRequest, teamId: string): Promise<string | null> {
  type Label = { id: string; isGroup: boolean; team: { id: string } | null };
  const { issueLabels } = await request<{ issueLabels: { nodes: Label[] } }>(
    `query Label($name: String!) {
      issueLabels(filter: { name: { eqIgnoreCase: $name } }, first: 250) { nodes { id isGroup team { id } } }
    }`,
    { name: TICKET_LABEL },
  );
  const usable = issueLabels.nodes.find(({ isGroup, team }) => !isGroup && (!team || team.id === teamId));
  if (usable) return usable.id;
  try {
    const { issueLabelCreate } = await request<{ issueLabelCreate: { issueLabel: { id: string } } }>(
      "mutation CreateLabel($input: IssueLabelCreateInput!) { issueLabelCreate(input: $input) { issueLabel { id } } }",
      { input: { name: TICKET_LABEL, teamId } },
    );
    return issueLabelCreate.issueLabel.id;
  } catch (error) {
    if (error instanceof JobFailure && error.outcome.kind === "failed") return null;
    throw error;
  }
}

export interface NewIssue {
  /** A UUID of ours, which makes filing it twice impossible. */
  id: string;
  title: string;
  body: string;
}

/** Files a ticket for triage to work from. */
export async function fileIssue(
  request: LinearRequest,
  teamKey: string,
  issue: NewIssue,
): Promise<TicketLink> {
  const teamId = await findTeam(request, teamKey);
  const label = await ensureLabel(request, teamId);
  return createOnce(request, issue, { teamId, priority: HIGH_PRIORITY, labelIds: label ? [label] : [] });
}

/** Files an issue that only holds comments. It is closed and has no label, so it enters nobody's work. */
export async function fileLog(request: LinearRequest, teamKey: string, issue: NewIssue): Promise<TicketLink> {
  const teamId = await findTeam(request, teamKey);
  return createOnce(request, issue, { teamId, stateId: await findState(request, teamKey, "close") });
}

/** If an earlier attempt got through, that issue is the answer. */
async function createOnce(
  request: LinearRequest,
  { id, title, body }: NewIssue,
  fields: object,
): Promise<TicketLink> {
  const input = { id, title: [...title].slice(0, TITLE_LENGTH).join(""), description: body, ...fields };
  try {
    const { issueCreate } = await request<{ issueCreate: { issue: TicketLink | null } }>(
      "mutation CreateIssue($input: IssueCreateInput!) { issueCreate(input: $input) { issue { identifier url } } }",
      { input },
    );
    if (!issueCreate.issue) throw new JobFailure({ kind: "retry", error: "Linear did not create the issue" });
    return issueCreate.issue;
  } catch (error) {
    const isRateLimit = error instanceof JobFailure && "afterMs" in error.outcome;
    if (isRateLimit || !(error instanceof JobFailure)) throw error;
    // Linear does not document its answer to a repeated id, so every failure is checked by reading.
    return readIssue(request, id).catch((unread: JobFailure) => {
      if (unread.outcome.kind === "retry") throw unread;
      if (error.outcome.kind !== "failed" || error.outcome.status !== ALREADY_EXISTS) throw error;
      throw new JobFailure({
        kind: "failed",
        error: "the ticket was filed, and has since been deleted in Linear",
      });
    });
  }
}

async function readIssue(request: LinearRequest, id: string): Promise<TicketLink> {
  const { issue } = await request<{ issue: TicketLink }>(
    "query Issue($id: String!) { issue(id: $id) { identifier url } }",
    {
      id,
    },
  );
  return issue;
}
