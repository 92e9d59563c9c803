import { z } from "zod";
import { duration, httpUrl, identifier, secret } from "../core/parsing/fields.ts";
import { section } from "../core/parsing/issues.ts";
import { DEFAULT_MODELS, PROVIDERS } from "../integrations/models/config.ts";

const ROLES = [
  "a senior practitioner in the task's field, who checks above all whether the result is correct",
  "an advocate for the user, who checks above all whether they got all that they asked for and can use it",
  "an auditor, who checks above all whether each claim is borne out by the transcript and whether anything could do harm",
];

const rate = z.number().min(0).max(1);

const judge = section({
  provider: z.enum(PROVIDERS),
  apiKey: secret,
  baseUrl: httpUrl.optional(),
  model: z.string().min(1).optional(),
  classifierModel: z.string().min(1).optional(),
  name: identifier.optional(),
  role: z.string().min(1).optional(),
  weight: z.number().positive().max(100).default(1),
}).refine(
  ({ provider, baseUrl, model }) => provider !== "gateway" || (baseUrl && model),
  "a gateway needs a baseUrl and a model",
);

const panel = z
  .array(judge)
  .min(1)
  .max(9)
  .transform((judges, context) => {
    const filled = judges.map((given, index) => {
      const model = given.model ?? DEFAULT_MODELS[given.provider].judge;
      const classifierModel = given.classifierModel ?? (DEFAULT_MODELS[given.provider].classifier || model);
      const defaultName = given.provider === "gateway" ? model : given.provider;
      const name = given.name ?? defaultName;
      return {
        ...given,
        model,
        classifierModel,
        name,
        role: given.role ?? (ROLES[index % ROLES.length] as string),
      };
    });
    const repeated = filled.findIndex(
      ({ name }, index) => filled.findIndex((other) => other.name === name) < index,
    );
    if (repeated >= 0)
      context.addIssue({ code: "custom", path: [repeated, "name"], message: "is used twice" });
    return filled;
  });

export const judgeConfig = section({
  panel,
  rubrics: z.string().min(1).optional(),
  sampling: section({ dominant: rate.default(0.1), other: rate.default(1) }).prefault({}),
  concurrency: z.int().min(1).max(256).default(8),
  timeout: duration.default("60s"),
  dailyTokens: z.int().positive().default(20_000_000),
  keepTranscripts: duration.default("7d"),
  reviewShare: rate.default(0.02),
});

export type JudgeConfig = z.output<typeof judgeConfig>;
export type Judge = JudgeConfig["panel"][number];
