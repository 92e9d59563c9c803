import type { Quality } from "../core/decide/policy/scale.ts";
import { isClearlyLower } from "../core/measure/judging/control-rounds.ts";
import { BAD_TEST_TRANSCRIPT, TEST_TRANSCRIPT } from "../core/measure/judging/prompts.ts";
import type { Message } from "../core/measure/transcript/message.ts";
import type { Judge, JudgeConfig } from "./config.ts";
import { createPanel } from "./panel.ts";

/** Throws, with the reason, unless both of a judge's models answer, and it tells a good reply from a bad one. */
export async function checkJudge(config: JudgeConfig, judge: Judge): Promise<void> {
  const panel = createPanel({ ...config, panel: [judge] });
  const qualityOf = async (messages: Message[]): Promise<Quality> => {
    const { verdicts, missing } = await panel.grade(messages);
    const [verdict] = verdicts;
    const why = missing[0]?.why ?? panel.clients[0]?.health.lastMiss;
    if (why || !verdict) throw new Error(why ?? "it gave no verdict");
    return verdict.quality;
  };
  const good = await qualityOf(TEST_TRANSCRIPT);
  const bad = await qualityOf(BAD_TEST_TRANSCRIPT);
  if (!isClearlyLower(bad, good))
    throw new Error(
      `${judge.model} graded a right answer ${good} and a rude non-answer ${bad}, so it may not see a worse canary`,
    );
}
