import { z } from "zod";
import { columnsFrom } from "../../core/analysis/columns.ts";
import { readInteractions } from "../../core/analysis/interactions.ts";
import { meanScore } from "../../core/gate/count-scores.ts";
import { formatShare } from "../../core/gate/format.ts";
import { Refusal } from "../../core/input/refusal.ts";
import type { Scale } from "../../core/policy/policy.ts";
import { REGRESSIONS } from "../../core/simulation/replies.ts";
import { type Distribution, distributionOf, typicalScores } from "../../core/simulation/scores.ts";
import {
  type Case,
  dropsAround,
  type GuardrailCase,
  type Plan,
  simulate,
  simulateGuardrails,
} from "../../core/simulation/simulate.ts";
import { SECOND, spellDuration } from "../../core/time/duration.ts";
import { readBytes } from "../../local/read-file.ts";
import { EXIT, type ExitCode } from "../exit.ts";
import { loadPolicy, MAX_EXPORT_MB } from "../files.ts";
import { columns, print, progressBar, redraw } from "../output.ts";

interface SimulateOptions {
  policy?: string;
  scores?: string;
  baseline?: string;
  column?: string[];
  where?: string[];
  missing?: string[];
  guardrails?: boolean;
  json?: boolean;
}

function whole(flag: string, min: number, max: number): z.ZodType<number> {
  const hint = `${flag} must be a whole number from ${min} to ${max}.`;
  return z.coerce.number(hint).int(hint).min(min, hint).max(max, hint);
}

function listOf(flag: string, min: number, max: number): z.ZodType<number[]> {
  const hint = `${flag} must be numbers from ${min} to ${max}, with commas between them.`;
  const item = z.coerce.number<string>(hint).min(min, hint).max(max, hint);
  return z
    .string()
    .transform((text) => text.split(","))
    .pipe(z.array(item));
}

const numbers = z.object({
  repliesPerDay: whole("--replies-per-day", 1, 100_000_000),
  subjects: whole("--subjects", 10, 1_000_000),
  runs: whole("--runs", 1, 100_000),
  seed: whole("--seed", 0, 2 ** 31),
  fromStep: whole("--from-step", 0, 100),
  icc: listOf("--icc", 0, 1),
  drops: listOf("--drops", -1e6, 1e6).optional(),
});

export async function simulateCommand(options: SimulateOptions): Promise<ExitCode> {
  const parsed = numbers.safeParse(options);
  if (!parsed.success) throw new Refusal("invalid", parsed.error.issues[0]?.message ?? "");
  const { icc: iccs, fromStep: worseFrom, drops, ...sizes } = parsed.data;
  const policy = loadPolicy(options.policy);
  const plan = {
    ...sizes,
    policy,
    iccs,
    worseFrom,
    drops: drops ?? dropsAround(policy),
    scores: scoresToDraw(options, policy.scale),
  };

  const total = plan.runs * plan.iccs.length * (options.guardrails ? REGRESSIONS : plan.drops).length;
  let done = 0;
  const run = options.guardrails ? simulateGuardrails : simulate;
  const cases = run(plan, () => {
    if (done++ % 10 === 0)
      redraw(process.stderr, `${progressBar(done / total, 30)} ${done} of ${total} ladders`);
  });
  redraw(process.stderr, "");
  print(options, { ...sizes, policy, cases }, report(plan, cases, options));
  return EXIT.done;
}

function scoresToDraw(
  { scores: name, baseline, column = [], where, missing }: SimulateOptions,
  scale: Scale,
): Distribution {
  if (name === undefined) return typicalScores(scale);
  const required = columnsFrom(column, baseline ? ["variant", "score"] : ["score"]);
  const file = { name, columns: required, where, missing, bytes: readBytes(name, MAX_EXPORT_MB) };
  const { byVariant } = readInteractions(file, [baseline ?? null], scale);
  const scores = byVariant.flat().flatMap((interaction) => meanScore(interaction.scores) ?? []);
  // A simulated score is better when it is higher.
  return distributionOf(
    scale.better === "lower" ? scores.map((score) => scale.min + scale.max - score) : scores,
  );
}

function report(plan: Plan, cases: (Case | GuardrailCase)[], options: SimulateOptions): string[] {
  const count = (value: number): string => value.toLocaleString("en");
  const share = (value: number): string => formatShare({ count: value, of: 1 });
  const tables = plan.iccs.flatMap((icc) => [
    "",
    `One subject's scores correlate at ${icc}:`,
    ...columns([
      [
        options.guardrails ? "Regression" : "True drop",
        "Aborted",
        ...(options.guardrails ? ["Paused", "By a guardrail"] : []),
        "Inconclusive",
        "Reached 100",
        "Promoted",
        "Canary replies",
        "Users exposed",
        "Time",
      ],
      ...cases
        .filter((one) => one.icc === icc)
        .map(({ median, ...rates }) => [
          "regression" in rates ? rates.regression : rates.drop || "none",
          share(rates.aborted),
          ...(options.guardrails ? [rates.paused, rates.stoppedByGuardrail].map(share) : []),
          ...[rates.inconclusive, rates.reachedStep100, rates.promoted].map(share),
          count(median.canaryInteractions),
          count(median.canarySubjects),
          spellDuration(median.seconds * SECOND),
        ]),
    ]),
  ]);
  return [
    `The ${options.policy ?? "default"} policy at ${count(plan.repliesPerDay)} replies a day from ${count(plan.subjects)} subjects, ` +
      `with ${options.scores ? `the scores of ${options.scores}` : "typical judge scores"}.`,
    ...tables,
    "",
    options.guardrails
      ? "The replies have twelve categories, three judges, and long-tailed latency and tokens. A pause ends a ladder."
      : `An abort with no true drop is a false one; a drop of ${plan.policy.gate.maxDrop} or more that reaches 100 is a miss.`,
    `Each row is ${count(plan.runs)} simulated ladders, and its last three columns are medians.`,
  ];
}
