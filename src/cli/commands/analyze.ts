import { viewGuardrail } from "../../api/views/guardrails.ts";
import { describeComparison } from "../../core/decide/gate/describe-comparison.ts";
import type { Policy } from "../../core/decide/policy/policy.ts";
import { byArm } from "../../core/decide/split/split.ts";
import { describePairedTest } from "../../core/prove/replay/paired-test.ts";
import { Refusal } from "../../core/refusal.ts";
import { counted } from "../../core/text/excerpts.ts";
import { readBytes } from "../../local/read-file.ts";
import { analyze } from "../../offline/analysis/analyze.ts";
import { analyzePairs } from "../../offline/analysis/analyze-pairs.ts";
import { clean, columnsFrom } from "../../offline/analysis/columns.ts";
import type { Export } from "../../offline/analysis/export.ts";
import type { Skipped } from "../../offline/analysis/interactions.ts";
import { describeGuardrailStates } from "../describe.ts";
import { EXIT, type ExitCode } from "../exit.ts";
import { loadPolicy, MAX_EXPORT_MB } from "../files.ts";
import { print } from "../output.ts";

const SKIPPED: Record<keyof Skipped, string> = {
  noScore: "with no score",
  noVariant: "with no variant",
  otherVariant: "of other variants",
  duplicate: "that repeat a judge's score",
  filteredOut: "that --where does not match",
  noPair: "that name no case",
};

interface AnalyzeOptions {
  baseline: string;
  canary: string;
  policy?: string;
  column?: string[];
  where?: string[];
  missing?: string[];
  json?: boolean;
}

export async function analyzeCommand(
  name: string,
  canaryName: string | undefined,
  given: Partial<AnalyzeOptions>,
): Promise<ExitCode> {
  const { baseline = canaryName && name, canary = canaryName } = given;
  if (!baseline || !canary)
    throw new Refusal(
      "invalid",
      "Name the file's variants with --baseline and --canary, or give a file for each.",
    );
  const options = { ...given, baseline, canary };
  const policy = loadPolicy(options.policy);
  const bytes = readBytes(name, MAX_EXPORT_MB);
  const file: Export = {
    name: canaryName ? `${name} and ${canaryName}` : name,
    columns: columnsFrom(options.column ?? [], canaryName ? ["score"] : ["variant", "score"]),
    where: options.where,
    missing: options.missing,
    bytes,
  };
  if (canaryName) {
    file.ofVariants = [
      { name, bytes, variant: clean(baseline) },
      { name: canaryName, bytes: readBytes(canaryName, MAX_EXPORT_MB), variant: clean(canary) },
    ];
  }
  if (file.columns.required.includes("pair")) return analyzeInPairs(file, options, policy);
  const { verdict, doubt, comparison, guardrails: readings, skipped } = analyze(file, options, policy);
  const guardrails = readings.map(viewGuardrail);

  const headline = {
    abort: `Abort: ${canary} is worse than ${baseline}.`,
    advance: `Advance: ${canary} passes the rule against ${baseline}.`,
    pause: `Pause: ${canary} is past a guardrail, and a person would have to accept that.`,
    collect: `Undecided. ${doubt}`,
  }[verdict];
  const arms = byArm((arm) => ({ variant: options[arm], ...comparison[arm] }));
  print(
    options,
    {
      verdict,
      ...arms,
      drop: comparison.test?.drop ?? null,
      p: comparison.test?.p ?? null,
      guardrails,
      skipped,
    },
    [
      headline,
      describeComparison(comparison, policy),
      `Subjects: ${arms.canary.subjects} and ${arms.baseline.subjects}.`,
      ...describeGuardrailStates(guardrails).map((line) => `Guardrails, ${line}`),
      ...describeSkipped(skipped),
    ],
  );
  return { abort: EXIT.aborted, pause: EXIT.undecided, advance: EXIT.done, collect: EXIT.undecided }[verdict];
}

function analyzeInPairs(file: Export, options: AnalyzeOptions, { gate, scale }: Policy): ExitCode {
  const rule = { maxDrop: gate.maxDrop, alpha: gate.alpha, scale };
  const { result, test, unpaired, skipped } = analyzePairs(file, options, rule);
  const { result: _result, before, after, ...figures } = test;
  const { baseline, canary } = options;
  const headline = {
    failed: `Failed: ${canary} is worse than ${baseline} on the same cases.`,
    passed: `Passed: ${canary} is within the limit of ${baseline} on the same cases.`,
    unclear: `Unclear: these cases neither pass nor fail ${canary} against ${baseline}.`,
  }[result];
  const arms = { baseline: { variant: baseline, mean: before }, canary: { variant: canary, mean: after } };
  print(options, { verdict: result, ...arms, ...figures, unpaired, skipped }, [
    headline,
    describePairedTest(test, rule),
    ...(unpaired > 0
      ? [`Left out: ${counted(unpaired, "case")} with a score of one variant only. A pass allows a tenth.`]
      : []),
    ...describeSkipped(skipped),
  ]);
  return { failed: EXIT.aborted, passed: EXIT.done, unclear: EXIT.undecided }[result];
}

function describeSkipped(skipped: Skipped): string[] {
  const reasons = (Object.keys(SKIPPED) as (keyof Skipped)[])
    .filter((key) => skipped[key])
    .map((key) => `${skipped[key]} ${SKIPPED[key]}`);
  return reasons.length > 0 ? [`Rows left out: ${reasons.join(", ")}.`] : [];
}
