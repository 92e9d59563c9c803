import { createHash } from "node:crypto";
import { readFileSync, statSync } from "node:fs";
import { resolve } from "node:path";
import type { Scale } from "../../core/decide/policy/policy.ts";
import { isOnScale, offScaleMessage, toNumber } from "../../core/decide/policy/scale.ts";
import { scoreRecord } from "../../core/measure/evidence/records.ts";
import { parseIfJson } from "../../core/parsing/value-at.ts";
import type { CaseResult } from "../../core/prove/replay/decide-replay.ts";
import { Refusal } from "../../core/refusal.ts";
import { endOf, oneLine } from "../../core/text/excerpts.ts";
import type { Redact } from "../../core/text/secrets.ts";
import { pickVariables } from "../../local/environment.ts";
import type { CheckOf } from "../manifest/manifest.ts";
import { variablesNamedIn } from "../manifest/variables.ts";
import type { Testbox } from "../running/testbox.ts";
import type { ReplayJudge, ToJudge } from "./judge.ts";

const QUOTED_OUTPUT = 300;
const MAX_HASHED_BYTES = 10 * 1024 * 1024;

const scoreLine = scoreRecord.pick({ score: true }).extend({ id: scoreRecord.shape.interactionId });

/** A replay's own judge, which reads `{id, transcript}` lines and prints `{id, score}` lines. */
export function commandJudge(
  command: string,
  { env, timeoutMs, action }: CheckOf<"replay">,
  { testbox, scale, redact }: { testbox: Testbox; scale: Scale; redact: Redact },
): ReplayJudge {
  const variables = pickVariables(testbox.manifest.variables, variablesNamedIn(command));
  const files = hashNamedFiles(command, testbox.folder);
  return {
    identity: files.length > 0 ? { command, env, variables, files } : null,
    async score(transcripts: ToJudge[], signal: AbortSignal): Promise<CaseResult[]> {
      const input = transcripts.map((one) => `${JSON.stringify(one)}\n`).join("");
      const finished = await testbox.runtime.exec(command, testbox.manifest, {
        env,
        input,
        timeoutMs,
        signal,
      });
      signal.throwIfAborted();
      // What it prints about kept cases can quote them.
      const quoted =
        typeof action.cases === "string" ? endOf(oneLine(redact(finished.output)), QUOTED_OUTPUT) : "";
      if (finished.code !== 0) throw new Refusal("invalid", `The judge ${finished.description}. ${quoted}`);
      if (finished.isCut)
        throw new Refusal("too-large", "The judge printed too much. Print one line for each transcript.");
      const scores = readScores(finished.stdout, scale);
      return transcripts.map(({ id }) => {
        const score = scores.get(id);
        return score === undefined
          ? { kind: "unscored", why: "the judge printed no {id, score} line with a number for it" }
          : { kind: "scored", score };
      });
    },
  };
}

/** Other lines are skipped, since tools such as npm print their own. */
function readScores(output: string, scale: Scale): Map<string, number> {
  const scores = new Map<string, number>();
  for (const line of output.split("\n")) {
    const parsed = scoreLine.safeParse(parseIfJson(line)).data;
    if (!parsed || scores.has(parsed.id)) continue;
    const score = toNumber(parsed.score, scale);
    if (!isOnScale(score, scale))
      throw new Refusal(
        "invalid",
        `The judge's score ${offScaleMessage(score, scale)}. Give the replay its scale.`,
      );
    scores.set(parsed.id, score);
  }
  return scores;
}

/** A change to a file that the command names, such as its script or its rubric, makes it another judge. */
function hashNamedFiles(command: string, folder: string): string[] {
  const paths = (command.match(/[\w./@-]{1,200}/g) ?? []).map((word) => resolve(folder, word));
  return paths
    .filter((path) => {
      const found = statSync(path, { throwIfNoEntry: false });
      return found?.isFile() && found.size <= MAX_HASHED_BYTES;
    })
    .map((path) => createHash("sha256").update(readFileSync(path)).digest("hex"));
}
