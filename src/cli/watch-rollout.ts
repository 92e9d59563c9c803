import { setTimeout as sleep } from "node:timers/promises";
import type { DecisionView, RolloutDetail, RolloutView } from "../api/views/schemas.ts";
import { hasEnded } from "../core/decide/rollout/rollout.ts";
import { Refusal } from "../core/refusal.ts";
import { MINUTE } from "../core/time/duration.ts";
import type { Remote } from "../local/remote.ts";
import { describeDecision, describeProgress } from "./describe.ts";
import { EXIT, type ExitCode } from "./exit.ts";
import { isInteractive, redraw } from "./output.ts";

const POLL_MS = 250;
/** A rollout outlasts a restart of the server, so polling is retried for this long. */
const MAX_OUTAGE_MS = 2 * MINUTE;
/** Some CI systems end a job that prints nothing. */
const HEARTBEAT_MS = MINUTE;

export function exitCodeOf({ phase }: RolloutView): ExitCode {
  if (phase === "promoted") return EXIT.done;
  return phase === "aborted" ? EXIT.aborted : EXIT.undecided;
}

/** Prints a rollout's decisions as they are made, until it ends or the time is up. */
export async function followRollout(
  remote: Remote,
  first: RolloutDetail,
  { quiet = false, timeoutMs = Infinity }: { quiet?: boolean; timeoutMs?: number },
): Promise<RolloutDetail> {
  const giveUpAt = Date.now() + timeoutMs;
  const path = `/rollouts/${first.id}`;
  let rollout = first;
  let shown = 0;
  let answeredAt = Date.now();
  let printedAt = 0;

  const show = async (): Promise<void> => {
    const decisions = await remote.all<DecisionView>(`${path}/decisions`);
    redraw(process.stdout, "");
    for (const decision of decisions.slice(shown)) console.log(describeDecision(decision));
    shown = decisions.length;
    if (hasEnded(rollout)) return;
    redraw(process.stdout, describeProgress(rollout));
    if (isInteractive() || Date.now() - printedAt < HEARTBEAT_MS) return;
    console.log(describeProgress(rollout));
    printedAt = Date.now();
  };

  for (;;) {
    try {
      rollout = await remote.get<RolloutDetail>(path);
      if (!quiet) await show();
      answeredAt = Date.now();
    } catch (error) {
      if (!(error instanceof Refusal && error.kind === "busy") || Date.now() - answeredAt > MAX_OUTAGE_MS)
        throw error;
    }
    if (hasEnded(rollout) || Date.now() >= giveUpAt) break;
    await sleep(POLL_MS);
  }
  if (!quiet) redraw(process.stdout, "");
  return rollout;
}
