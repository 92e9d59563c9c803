import { sum } from "simple-statistics";
import { type ControlRecord, hasGradedControls } from "./control-rounds.ts";

export interface TestedJudge {
  name: string;
  weight: number;
  isFailing?: boolean;
  controls: ControlRecord;
}

export function describeFlagged({ name, controls: { lastRound } }: TestedJudge): string {
  const { caught = 0, missed = 0 } = lastRound ?? {};
  return (
    `The judge ${name} fails its controls: it graded ${caught} of ${caught + missed} replies to another request ` +
    "clearly lower than the real ones. It is tried again each hour. Check its model, its role and the rubrics."
  );
}

/** Why rollouts are held, if flagged judges have over half of the weight. A sound judge helps only while it answers. */
export function describeBlindPanel(judges: TestedJudge[]): string | null {
  const flagged = judges.filter(({ controls }) => controls.isFlagged);
  const sound = judges.filter(
    ({ controls, isFailing }) => !controls.isFlagged && hasGradedControls(controls) && !isFailing,
  );
  const weightOf = (some: TestedJudge[]): number => sum(some.map(({ weight }) => weight));
  if (weightOf(flagged) <= weightOf(sound)) return null;
  const names = flagged.map(({ name }) => name).join(", ");
  return (
    `The panel fails its controls: ${names} cannot tell a real reply from one that answers another request. ` +
    "Rollouts are held. Their scores so far are not to be trusted, so abort them, mend the panel and retry them."
  );
}
