import type { ServerTime } from "../../time/outage.ts";
import { PANEL_BLIND } from "../gate/checks/panel-blind.ts";
import { type GateReading, readWindow } from "../gate/decide.ts";
import { judgesLag } from "../gate/lag.ts";
import type { Agent } from "./agent.ts";
import type { Freeze } from "./freeze.ts";
import { longerFreeze } from "./freeze.ts";
import type { Rollout } from "./rollout.ts";
import type { WindowState } from "./window-state.ts";

/** What a reading needs to know of the server itself. */
export interface ServerState extends ServerTime {
  /** Why the built-in panel cannot work in full, if it cannot. */
  panelFault: string | null;
  /** Why its scores cannot be trusted, if it fails its controls. */
  blindPanel: string | null;
  /** It may have run out. */
  freezeOfAll: Freeze | null;
}

/** A server that has never been down or had a fault, for readings in which those play no part. */
export function healthyServer(now: number): ServerState {
  return { now, outages: [], panelFault: null, blindPanel: null, freezeOfAll: null };
}

/** The gate's reading of a rollout's last window, if that is the one that was counted. */
export function readRollout(
  rollout: Rollout | null,
  windowState: WindowState | null,
  { now, outages, panelFault, blindPanel }: ServerState,
): GateReading | null {
  const opened = rollout?.windows.at(-1);
  if (!rollout || !opened || windowState?.rolloutId !== rollout.id || windowState.step !== opened.step)
    return null;
  const window = {
    ...opened,
    totals: windowState.totals,
    earlier: windowState.earlier,
    accepted: rollout.accepted,
    paused: rollout.phase !== "testing",
    pausedMs: rollout.pausedMs,
    lagMs: judgesLag(windowState.lags),
    panelFault,
    blindPanel,
    hadBlindPanel: rollout.announced.includes(PANEL_BLIND),
    pods: rollout.pods,
    outages: outages.filter(({ to }) => to > opened.openedAt),
  };
  return readWindow(window, rollout.policy, now);
}

/**
 * Whether new evidence can change a rollout now. Nearly none does, and the loop need not wake for it.
 * Outages only delay a verdict, and the judge's job signals a fault of the panel, so both can be left out.
 */
export function needsGateReading(rollout: Rollout, windowState: WindowState, now: number): boolean {
  const isHeldUp = rollout.announced.includes(rollout.reason.code);
  const { awaitingReply, split } = windowState.totals;
  if (isHeldUp || awaitingReply.length > 0 || split.suspectedAt !== undefined) return true;
  return readRollout(rollout, windowState, healthyServer(now))?.verdict.kind !== "collect";
}

/** The freeze that an agent is under now, if any. */
export function freezeOn({ freeze }: Agent, { freezeOfAll, now }: ServerState): Freeze | null {
  return longerFreeze(freeze, freezeOfAll, now);
}
