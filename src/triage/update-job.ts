import type { Handler, Outcome } from "../jobs/outcome.ts";
import type { Job } from "../jobs/queue.ts";
import { connectLinear, LINEAR_PACE, type Request } from "../linear/api.ts";
import { addComment } from "../linear/comments.ts";
import type { LinearConfig } from "../linear/config.ts";
import { fileIssue, fileLog, type NewIssue } from "../linear/issues.ts";
import { type Move, moveIssue, readStandings, type Standing } from "../linear/standing.ts";
import { mark } from "../store/marks.ts";
import type { Store } from "../store/store.ts";
import type { Clock } from "../time/clock.ts";
import { markFindingFiled } from "./findings.ts";

export const UPDATE_JOB = "linear-triage";

/** The job's key is the UUID of its comment, and its lane the finding's id. */
export type Update =
  | { kind: "file"; ticket: NewIssue }
  | { kind: "comment"; ticketId: string; body: string; move: Move | null }
  | { kind: "digest"; ticketId: string; month: string; body: string };

/** The state from which each move is made. A ticket found in another has been moved by a person since the run. */
const MOVES_FROM: Record<Move, Standing["state"]> = { close: "in-review", reopen: "closed" };

export function updateHandler(
  config: LinearConfig & { reviewState: string },
  store: Store,
  clock: Clock,
): Handler {
  const comment = async (
    request: Request,
    id: string,
    ticketId: string,
    body: string,
    move: Move | null,
  ): Promise<void> => {
    const [standing] = (await readStandings(request, config, [ticketId])) as [Standing];
    if (standing.state === "left-alone" || (move && standing.state !== MOVES_FROM[move])) return;
    // The move comes last, so that an attempt that is cut short is finished by the next.
    await addComment(request, { id, issueId: ticketId, body });
    if (move) await moveIssue(request, config.team, { id: ticketId, isArchived: standing.isArchived }, move);
  };

  return {
    kind: UPDATE_JOB,
    ...LINEAR_PACE,
    async run({ key, lane, payload }: Job, signal: AbortSignal): Promise<Outcome> {
      const update = payload as Update;
      const request = connectLinear(config, signal, clock.now);
      if (update.kind === "file") {
        const { identifier, url } = await fileIssue(request, config.team, update.ticket);
        await store.read((db) => markFindingFiled(db, lane, { identifier, url }));
        return { kind: "done" };
      }
      if (update.kind === "digest") {
        const filed = mark<string>("digest-ticket");
        if ((await store.read(filed.get)) !== update.ticketId) {
          const title = `Scoregate digests, ${update.month}`;
          await fileLog(request, config.team, {
            id: update.ticketId,
            title,
            body: "Each night's digest is a comment below.",
          });
          await store.read((db) => filed.set(db, update.ticketId));
        }
      }
      await comment(
        request,
        key,
        update.ticketId,
        update.body,
        update.kind === "comment" ? update.move : null,
      );
      return { kind: "done" };
    },
  };
}
