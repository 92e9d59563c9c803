import { formatShare } from "../core/decide/gate/format.ts";
import { SHADOW } from "../core/decide/policy/policy.ts";
import { SECOND, spellDuration } from "../core/time/duration.ts";
import type { GuardrailCase, LadderSummary, Plan, SimulatedCase } from "../offline/simulation/simulate.ts";
import type { PropertyCase, WorldCase } from "../offline/simulation/simulate-worlds.ts";
import { columns } from "./output.ts";

type Column<Row> = [title: string, cell: (row: Row) => string | number];

function count(value: number): string {
  return value.toLocaleString("en");
}

function share(value: number): string {
  return formatShare({ count: value, of: 1 });
}

const ABORTED: Column<LadderSummary> = ["Aborted", ({ aborted }) => share(aborted)];
const PAUSED: Column<LadderSummary> = ["Paused", ({ paused }) => share(paused)];
const HELD: Column<LadderSummary> = ["Held", ({ held }) => share(held)];
const INCONCLUSIVE: Column<LadderSummary> = ["Inconclusive", ({ inconclusive }) => share(inconclusive)];
const PROMOTED: Column<LadderSummary> = ["Promoted", ({ promoted }) => share(promoted)];
const ENDS_AND_MEDIANS: Column<LadderSummary>[] = [
  INCONCLUSIVE,
  ["Reached 100", ({ reachedStep100 }) => share(reachedStep100)],
  PROMOTED,
  ["Canary replies", ({ median }) => count(median.canaryInteractions)],
  ["Users exposed", ({ median }) => count(median.canarySubjects)],
  ["Time", ({ median }) => spellDuration(median.seconds * SECOND)],
];

/** For a policy that has a shadow step. */
function shadowColumns({ policy }: Plan): Column<LadderSummary>[] {
  if (!policy.steps.includes(SHADOW)) return [];
  return [
    ["Stopped in shadow", ({ shadow }) => share(shadow?.stopped ?? 0)],
    [
      "99% of those by",
      ({ shadow }) => (shadow?.slowStopSeconds ? spellDuration(shadow.slowStopSeconds * SECOND) : ""),
    ],
  ];
}

function table<Row>(rows: Row[], shown: Column<Row>[]): string[] {
  return columns([shown.map(([title]) => title), ...rows.map((row) => shown.map(([, cell]) => cell(row)))]);
}

function tablesByIcc<Row extends { icc: number }>(
  { iccs }: Plan,
  rows: Row[],
  shown: Column<Row>[],
): string[] {
  return iccs.flatMap((icc) => {
    const own = rows.filter((row) => row.icc === icc);
    return ["", `One subject's scores correlate at ${icc}:`, ...table(own, shown)];
  });
}

function describeRows({ runs }: Plan): string {
  return `Each row is ${count(runs)} simulated ladders, and its last three columns are medians.`;
}

export function reportDrops(plan: Plan, cases: SimulatedCase[]): string[] {
  return [
    ...tablesByIcc(plan, cases, [
      ["True drop", ({ drop }) => drop || "none"],
      ABORTED,
      ...shadowColumns(plan),
      ...ENDS_AND_MEDIANS,
    ]),
    "",
    `An abort with no true drop is a false one; a drop of ${plan.policy.gate.maxDrop} or more that reaches 100 is a miss.`,
    describeRows(plan),
  ];
}

export function reportGuardrails(plan: Plan, cases: GuardrailCase[]): string[] {
  return [
    ...tablesByIcc(plan, cases, [
      ["Regression", ({ regression }) => regression],
      ABORTED,
      PAUSED,
      ["By a guardrail", ({ stoppedByGuardrail }) => share(stoppedByGuardrail)],
      HELD,
      ...shadowColumns(plan),
      ...ENDS_AND_MEDIANS,
    ]),
    "",
    "The replies have twelve categories, three judges, and long-tailed latency and tokens. A pause ends a ladder.",
    describeRows(plan),
  ];
}

export function reportWorlds(plan: Plan, cases: WorldCase[]): string[] {
  return [
    ...tablesByIcc(plan, cases, [
      ["The canary", ({ world }) => world],
      ["Right", ({ right }) => right],
      ["Was right", ({ wasRight }) => share(wasRight)],
      PROMOTED,
    ]),
    "",
    `Each row is ${count(plan.runs)} simulated ladders. Its harm is sized for the default policy.`,
  ];
}

export function reportCombinations(plan: Plan, cases: PropertyCase[]): string[] {
  const wrong = cases.flatMap((one) => one.wrong);
  const wrongTable = table(wrong, [
    ["Population", ({ population }) => population],
    ["Change", ({ change }) => change],
    ["Flaw", ({ flaw }) => flaw],
    ["Outcome", ({ outcome, cause }) => (cause ? `${outcome} (${cause})` : outcome)],
  ]);
  return [
    "",
    ...table(cases, [
      ["Wrong when", ({ property }) => property],
      ["Rate", ({ rate }) => share(rate)],
      ABORTED,
      PAUSED,
      HELD,
      INCONCLUSIVE,
      PROMOTED,
    ]),
    ...(wrong.length > 0 ? ["", "These went wrong:", ...wrongTable] : []),
    "",
    `Each row is ${count(plan.runs)} ladders, each with a random population, change and flaw in the reporting.`,
  ];
}
