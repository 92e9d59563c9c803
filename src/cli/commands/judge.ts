import { z } from "zod";
import { defaultPolicy } from "../../core/decide/policy/policy.ts";
import type { PanelResult } from "../../core/measure/judging/evaluation.ts";
import { describeLostClassifier } from "../../core/measure/judging/warnings.ts";
import { transcript } from "../../core/measure/transcript/transcript.ts";
import { exactNumberIn, wrapLongNumbers } from "../../core/parsing/exact-numbers.ts";
import { describeIssues } from "../../core/parsing/issues.ts";
import { messageOf, Refusal } from "../../core/refusal.ts";
import type { Judge } from "../../judge/config.ts";
import { createPanel, type Graded, weightedScore } from "../../judge/panel.ts";
import { readBytes } from "../../local/read-file.ts";
import { EXIT, type ExitCode } from "../exit.ts";
import { print, progressBar, redraw } from "../output.ts";
import { type ConfigOptions, loadConfig } from "./serve.ts";

const MAX_FILE_MB = 50;

/** Under the names that OpenAI's, ShareGPT's and Gemini's files give them. */
function messagesIn(value: unknown): unknown {
  const { transcript: own, messages, conversations, contents } = Object(value) as Record<string, unknown>;
  return own ?? messages ?? conversations ?? contents;
}

/** As opposed to one list of messages. */
function isListOfTranscripts(value: unknown): value is unknown[] {
  if (!Array.isArray(value)) return false;
  const [first] = value as unknown[];
  return (
    first === undefined ||
    messagesIn(first) !== undefined ||
    (Array.isArray(first) && typeof first[0] !== "string")
  );
}

const entry = z.preprocess(
  (value) =>
    Array.isArray(value) ? { transcript: value } : { transcript: messagesIn(value), ...Object(value) },
  z.object({ id: z.preprocess((id) => exactNumberIn(id) ?? id, z.coerce.string()).optional(), transcript }),
);

/** JSON Lines, or one JSON value that holds a transcript or a list of them. Nothing is judged unless all can be read. */
function readTranscripts(file: string): Required<z.output<typeof entry>>[] {
  const text = new TextDecoder().decode(readBytes(file, MAX_FILE_MB));
  const lines = text.split(/\r\n|\n|\r/);
  const isJsonLines = /^\s*(\{.*\}|\[.*\])\s*$/.test(lines.find((line) => line.trim()) ?? "{}");
  const entries = (isJsonLines ? lines : [text]).flatMap((json, line) => {
    const refuse = (why: string): Refusal => new Refusal("invalid", `${file}:${line + 1}: ${why}`);
    let value: unknown;
    try {
      value = json.trim() ? JSON.parse(wrapLongNumbers(json)) : [];
    } catch (error) {
      throw refuse(`not JSON. ${messageOf(error)}`);
    }
    return (isListOfTranscripts(value) ? value : [value]).map((one) => {
      const result = entry.safeParse(one);
      if (!result.success) throw refuse(describeIssues(result.error));
      return result.data;
    });
  });
  if (entries.length === 0) throw new Refusal("invalid", `${file} has no transcripts.`);
  return entries.map((one, index) => ({ ...one, id: one.id ?? String(index + 1) }));
}

interface GradedTranscript extends PanelResult {
  id: string;
  score: number | null;
  tokens: number;
}

function summarize(
  id: string,
  { category, verdicts, missing, tokens }: Graded,
  judges: Judge[],
): GradedTranscript {
  return {
    id,
    category,
    score: weightedScore(verdicts, judges, defaultPolicy.scale),
    verdicts,
    missing,
    tokens: [...tokens.values()].reduce((sum, one) => sum + one, 0),
  };
}

export async function judge(
  file: string,
  options: ConfigOptions & { rubrics?: string; json?: boolean },
): Promise<ExitCode> {
  const config = loadConfig(options).judge;
  if (!config)
    throw new Refusal(
      "invalid",
      "The config has no judge section. It needs one judge at least, with an API key.",
    );
  const entries = readTranscripts(file);
  const panel = createPanel({ ...config, rubrics: options.rubrics ?? config.rubrics });

  const results: GradedTranscript[] = [];
  for (let start = 0; start < entries.length; start += config.concurrency) {
    redraw(
      process.stderr,
      `${progressBar(start / entries.length, 30)} ${start} of ${entries.length} transcripts`,
    );
    const some = entries.slice(start, start + config.concurrency);
    results.push(
      ...(await Promise.all(
        some.map(async ({ id, transcript }) => summarize(id, await panel.grade(transcript), config.panel)),
      )),
    );
  }
  redraw(process.stderr, "");

  const lines = results.flatMap(({ id, category, score, verdicts, missing, tokens }) => [
    `${id}: ${score?.toFixed(2) ?? "no score"} (${category ?? "unclassified"}, ${verdicts.length} of ${config.panel.length} judges, ${tokens} tokens)`,
    ...verdicts.map(
      ({ judge, quality, issues, reasoning }) =>
        `  ${judge}: ${[quality, ...issues].join(", ")}. ${reasoning}`,
    ),
    ...missing.map(({ judge, why }) => `  ${judge}: no verdict, since ${why}.`),
  ]);
  for (const { health } of panel.clients)
    if (health.classifierFault && !health.fault) console.error(describeLostClassifier(health));
  // A model's words, and an id from the file, must not steer the terminal.
  print(
    options,
    { results },
    lines.map((line) => line.replace(/\p{Cc}+/gu, " ")),
  );
  if (panel.clients.some(({ health }) => health.fault)) return EXIT.badInput;
  return results.every(({ score }) => score !== null) ? EXIT.done : EXIT.undecided;
}
