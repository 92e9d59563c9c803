import { z } from "zod";
import { agentName, duration, httpUrl, identifier, secret } from "../input/fields.ts";
import { section } from "../input/issues.ts";

const SCALE_HINT =
  "must state the score's scale: { min: 0, max: 1 }, or its labels from worst to best, such as [fail, pass]";

/** It has no default, because a guess would turn every score into a wrong one. */
const scale = z.union(
  [
    section({ min: z.number(), max: z.number() }).refine(
      ({ min, max }) => min !== max,
      "min and max must differ",
    ),
    z.array(z.coerce.string().toLowerCase()).min(2),
  ],
  SCALE_HINT,
);

const which = { score: identifier, scale };

export const sourcesConfig = section({
  opentelemetry: section({ ...which, joinBy: z.enum(["trace", "response"]).default("trace") }).optional(),
  langfuse: z
    .array(
      section({
        ...which,
        agent: agentName,
        publicKey: secret,
        secretKey: secret,
        baseUrl: httpUrl.default("https://cloud.langfuse.com"),
        environment: z.string().min(1).optional(),
        overlap: duration.default("10m"),
      }),
    )
    .default([]),
});

export type SourcesConfig = z.output<typeof sourcesConfig>;
export type SourceScale = z.output<typeof scale>;
export type LangfuseConfig = SourcesConfig["langfuse"][number];
