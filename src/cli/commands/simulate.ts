import { z } from "zod";
import { meanScore } from "../../core/decide/gate/count-scores.ts";
import type { Scale } from "../../core/decide/policy/policy.ts";
import { Refusal } from "../../core/refusal.ts";
import { readBytes } from "../../local/read-file.ts";
import { columnsFrom } from "../../offline/analysis/columns.ts";
import { readInteractions } from "../../offline/analysis/interactions.ts";
import { NAMED_WORLDS } from "../../offline/simulation/named-worlds.ts";
import { type Distribution, distributionOf, typicalScores } from "../../offline/simulation/scores.ts";
import {
  dropsAround,
  dropsAsChanges,
  type Plan,
  REGRESSIONS,
  simulate,
  simulateGuardrails,
} from "../../offline/simulation/simulate.ts";
import {
  PROPERTIES,
  simulateCombinations,
  simulateWorlds,
} from "../../offline/simulation/simulate-worlds.ts";
import { EXIT, type ExitCode } from "../exit.ts";
import { loadPolicy, MAX_EXPORT_MB } from "../files.ts";
import { print, showProgress } from "../output.ts";
import { reportCombinations, reportDrops, reportGuardrails, reportWorlds } from "../simulation-report.ts";

interface SimulateOptions {
  policy?: string;
  scores?: string;
  baseline?: string;
  column?: string[];
  where?: string[];
  missing?: string[];
  guardrails?: boolean;
  worlds?: boolean;
  combinations?: boolean;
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
  if ([options.guardrails, options.worlds, options.combinations].filter(Boolean).length > 1)
    throw new Refusal("invalid", "Give only one of --guardrails, --worlds and --combinations.");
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
  const count = (value: number): string => value.toLocaleString("en");
  const hasOwnSubjects = options.worlds || options.combinations;
  const heading =
    `The ${options.policy ?? "default"} policy at ${count(plan.repliesPerDay)} replies a day` +
    `${hasOwnSubjects ? "" : ` from ${count(plan.subjects)} subjects`}, ` +
    `with ${options.scores ? `the scores of ${options.scores}` : "typical judge scores"}.`;

  const run = <Row>(
    rows: number,
    simulateRows: (plan: Plan) => Row[],
    report: (plan: Plan, cases: Row[]) => string[],
  ): ExitCode => {
    const progress = showProgress(rows * plan.runs, "ladders");
    const running = { ...plan, onLadder: progress.step };
    const cases = simulateRows(running);
    progress.end();
    print(options, { ...sizes, policy, cases }, [heading, ...report(running, cases)]);
    return EXIT.done;
  };
  if (options.combinations) return run(PROPERTIES.length, simulateCombinations, reportCombinations);
  if (options.worlds) return run(iccs.length * NAMED_WORLDS.length, simulateWorlds, reportWorlds);
  if (options.guardrails) {
    const regressions = drops ? dropsAsChanges(drops, policy) : REGRESSIONS;
    return run(
      iccs.length * regressions.length,
      (running) => simulateGuardrails(running, regressions),
      reportGuardrails,
    );
  }
  return run(iccs.length * plan.drops.length, simulate, reportDrops);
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
