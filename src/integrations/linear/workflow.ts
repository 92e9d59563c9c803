import type { TicketMove, TicketStatus } from "../../core/report/ticket/ticket.ts";
import { inBatches } from "../../core/time/slices.ts";
import { JobFailure } from "../../engine/jobs/outcome.ts";
import type { LinearRequest } from "./api.ts";

const PAGE_SIZE = 100;

/** The types of state that each move leads to, the best first. A team names its own states. */
const STATE_TYPES: Record<TicketMove, string[]> = {
  close: ["completed"],
  reopen: ["unstarted", "triage", "backlog"],
};

interface Issue {
  id: string;
  trashed: boolean | null;
  archivedAt: string | null;
  team: { key: string };
  state: { name: string; type: string };
}

export interface Workflow {
  team: string;
  reviewState: string;
}

/** One status for each id, in order. A list leaves a deleted issue out, where reading it by id would be an error. */
export async function readTicketStatuses(
  request: LinearRequest,
  workflow: Workflow,
  ids: string[],
): Promise<TicketStatus[]> {
  const found = new Map<string, Issue>();
  for (const page of inBatches(ids, PAGE_SIZE)) {
    const { issues } = await request<{ issues: { nodes: Issue[] } }>(
      `query Standings($ids: [ID!]) {
        issues(filter: { id: { in: $ids } }, includeArchived: true, first: ${PAGE_SIZE}) {
          nodes { id trashed archivedAt team { key } state { name type } }
        }
      }`,
      { ids: page },
    );
    for (const issue of issues.nodes) found.set(issue.id, issue);
  }
  return ids.map((id) => statusOfIssue(found.get(id), workflow));
}

function statusOfIssue(issue: Issue | undefined, { team, reviewState }: Workflow): TicketStatus {
  if (!issue || issue.trashed) return { state: "left-alone", why: "deleted" };
  const { name, type } = issue.state;
  const isArchived = Boolean(issue.archivedAt);
  if (issue.team.key !== team) return { state: "left-alone", why: "moved" };
  if (type === "canceled" || type === "duplicate") return { state: "left-alone", why: "cancelled" };
  // Linear archives closed issues by itself.
  if (type === "completed") return { state: "closed", isArchived };
  if (isArchived) return { state: "left-alone", why: "archived" };
  return { state: name.toLowerCase() === reviewState.toLowerCase() ? "in-review" : "open", isArchived };
}

export interface WorkflowState {
  id: string;
  name: string;
  type: string;
  position: number;
}

export async function readStates(request: LinearRequest, team: string): Promise<WorkflowState[]> {
  const { workflowStates } = await request<{ workflowStates: { nodes: WorkflowState[] } }>(
    `query States($team: String!) {
      workflowStates(filter: { team: { key: { eq: $team } } }, first: 250) { nodes { id name type position } }
    }`,
    { team },
  );
  return workflowStates.nodes.toSorted((left, right) => left.position - right.position);
}

export async function findState(request: LinearRequest, team: string, move: TicketMove): Promise<string> {
  const states = await readStates(request, team);
  const [state] = STATE_TYPES[move].flatMap((wanted) => states.filter(({ type }) => type === wanted));
  if (!state)
    throw new JobFailure({ kind: "failed", error: `the team ${team} has no state to ${move} a ticket in` });
  return state.id;
}

export async function unarchiveIssue(request: LinearRequest, id: string): Promise<void> {
  await request("mutation Unarchive($id: String!) { issueUnarchive(id: $id) { success } }", { id });
}

export async function moveIssue(
  request: LinearRequest,
  team: string,
  id: string,
  move: TicketMove,
): Promise<void> {
  await setState(request, id, await findState(request, team, move), move);
}

export async function moveToReview(
  request: LinearRequest,
  { team, reviewState }: Workflow,
  id: string,
): Promise<void> {
  const states = await readStates(request, team);
  const state = states.find(({ name }) => name.toLowerCase() === reviewState.toLowerCase());
  if (!state) {
    const error = `the team ${team} has no state named ${reviewState}. Set triage.reviewState`;
    throw new JobFailure({ kind: "failed", error });
  }
  await setState(request, id, state.id, "move");
}

async function setState(request: LinearRequest, id: string, stateId: string, verb: string): Promise<void> {
  const { issueUpdate } = await request<{ issueUpdate: { success: boolean } }>(
    "mutation MoveIssue($id: String!, $input: IssueUpdateInput!) { issueUpdate(id: $id, input: $input) { success } }",
    { id, input: { stateId } },
  );
  if (!issueUpdate.success)
    throw new JobFailure({ kind: "failed", error: `Linear declined to ${verb} the ticket` });
}
