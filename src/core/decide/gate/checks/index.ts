import { checkCanaryAway } from "./canary-away.ts";
import type { AbortCheck, HoldCheck } from "./check.ts";
import { checkCrashes } from "./crashes.ts";
import { checkErrorSurge } from "./error-surge.ts";
import { checkGuardrails } from "./guardrail.ts";
import { checkGuardrailNoData } from "./guardrail-no-data.ts";
import { checkJudgeOut } from "./judge-out.ts";
import { checkMetricsLost } from "./metrics-lost.ts";
import { checkPanelBlind } from "./panel-blind.ts";
import { checkPanelLopsided } from "./panel-lopsided.ts";
import { checkRepliesMissing } from "./replies-missing.ts";
import { checkScoreDrop } from "./score-drop.ts";
import { checkScoresAtFloor } from "./scores-at-floor.ts";
import { checkScoresLost } from "./scores-lost.ts";
import { checkScoresMissing } from "./scores-missing.ts";
import { checkSplitOff } from "./split-off.ts";
import { checkSubjectsCross } from "./subjects-cross.ts";
import { checkValuesMissing } from "./values-missing.ts";
import { checkVerdictsLost } from "./verdicts-lost.ts";

/** The first that finds harm aborts the rollout. */
export const ABORT_CHECKS: AbortCheck[] = [checkCrashes, checkErrorSurge, checkScoreDrop, checkGuardrails];

/** Each that finds a flaw holds the step. The first names the status. */
export const HOLD_CHECKS: HoldCheck[] = [
  // Only the first is announced, which is how a step remembers this one.
  checkPanelBlind,
  checkCanaryAway,
  checkScoresLost,
  checkJudgeOut,
  checkVerdictsLost,
  checkRepliesMissing,
  checkSplitOff,
  checkPanelLopsided,
  checkScoresMissing,
  checkSubjectsCross,
  checkScoresAtFloor,
  checkMetricsLost,
  checkGuardrailNoData,
  checkValuesMissing,
];
