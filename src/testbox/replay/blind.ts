import { randomInt } from "node:crypto";
import type { CaseResult } from "../../core/prove/replay/decide-replay.ts";
import type { ReplayJudge, ToJudge } from "./judge.ts";
import type { ReplayAnswer } from "./read-answer.ts";

/**
 * Has the answers of one side or two judged, and returns each side's results by case. The judge runs once for
 * each side, but which of a case's answers goes in which run is drawn at random, so no run is of one side.
 */
export async function judgeBlind(
  sides: Map<string, ReplayAnswer>[],
  judge: ReplayJudge,
  signal: AbortSignal,
): Promise<Map<string, CaseResult>[]> {
  const results = sides.map(() => new Map<string, CaseResult>());
  const runs = sides.map((): (ToJudge & { side: number })[] => []);
  for (const id of new Set(sides.flatMap((answers) => [...answers.keys()]))) {
    const shift = randomInt(sides.length);
    for (const [side, answers] of sides.entries()) {
      const answer = answers.get(id);
      if (answer?.kind === "unanswered") results[side]?.set(id, answer);
      if (answer?.kind === "answered")
        runs[(side + shift) % sides.length]?.push({ id, transcript: answer.transcript, side });
    }
  }
  for (const run of runs.filter((one) => one.length > 0)) {
    const scores = await judge.score(
      run.map(({ id, transcript }) => ({ id, transcript })),
      signal,
    );
    for (const [index, { id, side }] of run.entries()) results[side]?.set(id, scores[index] as CaseResult);
  }
  return results;
}
