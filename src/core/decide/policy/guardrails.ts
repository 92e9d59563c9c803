import { z } from "zod";
import { section } from "../../parsing/issues.ts";

/** A limit on one figure. It has exactly one of the three limits, which also says which way is worse. */
export interface Guardrail {
  maxDrop?: number;
  maxRise?: number;
  maxRatio?: number;
  action: "abort" | "pause";
  /** A required one holds the rollout while it has too little data. The defaults are not, and those that a policy states are. */
  required: boolean;
}

/** `false` turns off whatever it stands in the place of. */
export interface Guardrails {
  categories: Guardrail | false;
  judges: Guardrail | false;
  perSubject: Guardrail | false;
  perReply: Guardrail | false;
  largeSubjects: Guardrail | false;
  issues: Record<string, Guardrail | false> | false;
  metrics: Record<string, Guardrail | false> | false;
}

/** A guardrail's fault, with the keys that lead to it from `guardrails`. */
export type ReportFault = (path: string[], message: string) => void;

const LIMITS = ["maxDrop", "maxRise", "maxRatio"] as const;
const MAX_GUARDRAILS = 20;
const DEFAULT_NAMES = ["unsafe", "latencyMs", "tokens", "cost"];

/** The schema, or `false`. It is not a union, because a union's error would not name the key at fault. */
function orOff<Schema extends z.ZodType>(schema: Schema): z.ZodType<z.output<Schema> | false> {
  const { $schema: _, ...described } = z.toJSONSchema(schema);
  const checked = z.unknown().superRefine((value, context) => {
    if (value === false) return;
    for (const issue of schema.safeParse(value).error?.issues ?? []) context.addIssue({ ...issue });
  });
  return checked.meta({ anyOf: [{ const: false }, described] }) as z.ZodType<z.output<Schema> | false>;
}

const maxDrop = z.number().positive().describe("The fall in the average that trips it.");
const maxRise = z.number().positive().describe("The rise in the average that trips it.");
const maxRatio = z.number().gt(1).describe("How many times the baseline's average trips it.");
const settings = {
  action: z
    .enum(["abort", "pause"])
    .describe("With pause, the rollout waits for a person to accept the harm."),
  required: z.boolean().describe("Whether the rollout is held while this has too little data."),
};

function byName<Schema extends z.ZodType>(
  guardrail: Schema,
): z.ZodType<Record<string, z.output<Schema> | false> | false> {
  const named = z.record(z.string().min(1).max(64), orOff(guardrail));
  return orOff(
    named.refine(
      (all) => Object.keys(all).filter((name) => !DEFAULT_NAMES.includes(name)).length <= MAX_GUARDRAILS,
      `can have at most ${MAX_GUARDRAILS} guardrails besides the defaults`,
    ),
  );
}

const onScores = orOff(section({ maxDrop, ...settings }).partial());

export const guardrailFields = orOff(
  section({
    categories: onScores,
    judges: onScores,
    perSubject: onScores,
    perReply: onScores,
    largeSubjects: onScores,
    issues: byName(section({ maxRise, maxRatio, ...settings }).partial()),
    metrics: byName(section({ maxDrop, maxRise, maxRatio, ...settings }).partial()),
  }).partial(),
);

type Stated = Partial<Guardrail> | false;

/** What a policy states, merged into the defaults. `gateLimit` is the gate's own `maxDrop`. */
export function withDefaultGuardrails(
  stated: z.output<typeof guardrailFields> | undefined,
  gateLimit: number,
  reportFault: ReportFault,
): Guardrails | false {
  if (stated === false) return false;
  const times = (factor: number): number => Number((factor * gateLimit).toPrecision(12));
  const doubling: Guardrail = { maxRatio: 2, action: "pause", required: false };

  const merge = (
    path: string[],
    own: Stated | undefined,
    usual: Guardrail | undefined,
  ): Guardrail | false => {
    if (own === undefined) return usual ?? false;
    if (own === false) return false;
    const limits = LIMITS.filter((limit) => own[limit] !== undefined);
    if (limits.length > 1) reportFault(path, `has two limits, ${limits.join(" and ")}. Keep one`);
    if (limits.length === 0 && !usual) reportFault(path, `needs a limit: one of ${LIMITS.join(", ")}`);
    const inherited = limits.length === 0 ? usual : {};
    return { ...inherited, action: usual?.action ?? "abort", required: true, ...own };
  };
  const mergeNamed = (
    kind: "issues" | "metrics",
    usual: Record<string, Guardrail>,
  ): Guardrails["metrics"] => {
    if (stated?.[kind] === false) return false;
    const own = new Map<string, Stated>(Object.entries(stated?.[kind] ?? {}));
    const defaults = new Map(Object.entries(usual));
    const names = [...new Set([...defaults.keys(), ...own.keys()])];
    return Object.fromEntries(
      names.map((name) => [name, merge([kind, name], own.get(name), defaults.get(name))]),
    );
  };

  const mergeOnScores = (
    key: Exclude<keyof Guardrails, "issues" | "metrics">,
    factor: number,
    action: Guardrail["action"],
  ): Guardrail | false => merge([key], stated?.[key], { maxDrop: times(factor), action, required: false });

  return {
    categories: mergeOnScores("categories", 3, "abort"),
    // A judge can favour its own family of models by twice the gate's limit, which is no regression.
    judges: mergeOnScores("judges", 7 / 3, "pause"),
    perSubject: mergeOnScores("perSubject", 2, "abort"),
    perReply: mergeOnScores("perReply", 2, "abort"),
    largeSubjects: mergeOnScores("largeSubjects", 3, "pause"),
    issues: mergeNamed("issues", { unsafe: { maxRatio: 2, action: "abort", required: false } }),
    metrics: mergeNamed("metrics", { latencyMs: doubling, tokens: doubling, cost: doubling }),
  };
}

/** The guardrails of one kind that are on, by name. */
export function namedGuardrails(
  guardrails: Guardrails | false,
  kind: "issues" | "metrics",
): Map<string, Guardrail> {
  const named = new Map<string, Guardrail>();
  if (!guardrails) return named;
  for (const [name, guardrail] of Object.entries(guardrails[kind])) if (guardrail) named.set(name, guardrail);
  return named;
}
