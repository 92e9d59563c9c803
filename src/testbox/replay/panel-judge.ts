import { existsSync } from "node:fs";
import pLimit from "p-limit";
import { z } from "zod";
import type { Scale } from "../../core/decide/policy/policy.ts";
import { transcript as transcriptSchema } from "../../core/measure/transcript/transcript.ts";
import { createVariableReader, mapTexts } from "../../core/parsing/variables.ts";
import type { CaseResult } from "../../core/prove/replay/decide-replay.ts";
import { Refusal } from "../../core/refusal.ts";
import { type JudgeConfig, judgeConfig } from "../../judge/config.ts";
import { createPanel, weightedScore } from "../../judge/panel.ts";
import { loadRubrics } from "../../judge/rubrics.ts";
import { readYamlFile } from "../../local/read-file.ts";
import type { ReplayJudge, ToJudge } from "./judge.ts";

/** The built-in panel, as a server's config describes it. */
export function panelJudge(configFile: string, scale: Scale): ReplayJudge {
  const config = readJudgeSection(configFile);
  const panel = createPanel(config);
  const scoreOne = async ({ transcript }: ToJudge, signal: AbortSignal): Promise<CaseResult> => {
    signal.throwIfAborted();
    const messages = transcriptSchema.safeParse(transcript).data;
    if (!messages) return { kind: "unscored", why: "the panel cannot read the answer's messages" };
    const { verdicts, missing } = await panel.grade(messages, signal);
    // Judges differ in how strict they are, so a score from part of the panel would not compare with the other side's.
    const [absent] = missing;
    if (absent) return { kind: "unscored", why: `${absent.judge} gave no verdict, since ${absent.why}` };
    return { kind: "scored", score: Number(weightedScore(verdicts, config.panel, scale)) };
  };
  return {
    identity: {
      panel: config.panel.map(({ apiKey: _apiKey, ...judge }) => judge),
      rubrics: loadRubrics(config.rubrics),
    },
    score: (transcripts, signal) =>
      pLimit(config.concurrency).map(transcripts, (one) => scoreOne(one, signal)),
  };
}

/** Only that section's variables are read, so a pull request's job needs none of the server's other secrets. */
function readJudgeSection(file: string): JudgeConfig {
  const withVariables = z.unknown().transform((written, context) => {
    const reader = createVariableReader(process.env, (fault) =>
      context.addIssue({ code: "custom", ...fault }),
    );
    return mapTexts(written, reader.fillIn);
  });
  const schema = z.object({ judge: withVariables.pipe(judgeConfig).optional() });
  const config = existsSync(file) ? readYamlFile(file, schema).judge : undefined;
  if (config) return config;
  throw new Refusal(
    "invalid",
    `The replay has no judge. Give it a judge command, or a judge section in ${file}.`,
  );
}
