import { isInBreak } from "../../decide/gate/pods.ts";
import { isLive, type OpenedWindow, type Rollout } from "../../decide/rollout/rollout.ts";
import type { UncountedReason } from "../../decide/rollout/window-state.ts";
import { ARMS, type Arm } from "../../decide/split/split.ts";
import type { Interaction, Place } from "./interaction.ts";

/** Gives an interaction the window that was open when it was served. `rollout` is the agent's latest. */
export function placeInWindow(before: Interaction, after: Interaction, rollout: Rollout | null): Interaction {
  const facts = ["servedAt", "audience", "pair", "isShadow"] as const;
  if (before.variant !== null && facts.every((fact) => before[fact] === after[fact])) return after;
  return { ...after, place: rollout && placeIn(rollout, after) };
}

/** The baseline then had the canary's subjects too, which would look like a split that is off. */
function stoodInForCanary({ baseline, pods }: Rollout, { variant, servedAt }: Interaction): boolean {
  return variant === baseline.id && isInBreak(pods, servedAt);
}

function armOf(rollout: Rollout, { variant }: Interaction): Arm | undefined {
  return ARMS.find((arm) => rollout[arm].id === variant);
}

function placeIn(rollout: Rollout, interaction: Interaction): Place | null {
  if (stoodInForCanary(rollout, interaction)) return null;
  const { servedAt, isShadow } = interaction;
  const arm = armOf(rollout, interaction);
  const window = rollout.windows.findLast(({ openedAt }) => openedAt <= servedAt);
  const wasOpen = isLive(rollout) || servedAt < rollout.since;
  if (!arm || !window || !wasOpen) return null;
  // Whoever met the canary is in its cohort, whether or not the reply is compared.
  const isInCohort = arm === "canary" && !isShadow;
  if (!isInCohort && whyLeftOut(interaction, arm, window, rollout)) return null;
  return { rolloutId: rollout.id, step: window.step, arm };
}

/** Why a reply that was served during a window is not compared in it, or null if it is. */
function whyLeftOut(
  { isShadow, pair, audience }: Interaction,
  arm: Arm,
  { kind }: OpenedWindow,
  { policy }: Rollout,
): UncountedReason | null {
  if (kind !== "shadow" && isShadow) return "shadow-over";
  if (kind === "shadow" && arm === "canary" && !isShadow) return "seen-in-shadow";
  if (policy.audience && audience === "never" && arm === "canary") return "never-on-canary";
  if (policy.audience && audience !== "drawn") return audience ? `audience-${audience}` : "no-audience";
  if (kind !== "shadow") return null;
  if (!pair) return "no-pair";
  return pair.role === "repeat" ? "repeated-half" : null;
}

/** Why an interaction is not counted in the last window of a live rollout, or null if it is. */
export function whyUncounted(interaction: Interaction, live: Rollout | undefined): UncountedReason | null {
  const window = live?.windows.at(-1);
  if (!live || !window) return "no-window";
  const { variant, place, servedAt } = interaction;
  if (place?.rolloutId === live.id && place.step === window.step)
    return whyLeftOut(interaction, place.arm, window, live);
  if (variant === null) return "no-interaction";
  if (stoodInForCanary(live, interaction)) return "canary-away";
  const arm = armOf(live, interaction);
  if (!arm) return "unknown-variant";
  return (servedAt >= window.openedAt && whyLeftOut(interaction, arm, window, live)) || "earlier-step";
}
