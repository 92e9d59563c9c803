import { z } from "zod";
import { policyFields } from "../core/decide/policy/policy.ts";
import { policyOrName, SHIPPED_POLICIES } from "../core/decide/policy/shipped.ts";
import { agentName, duration, httpUrl, identifier, line, variantConfig } from "../core/parsing/fields.ts";
import { section } from "../core/parsing/issues.ts";

const variantInput = section({ id: identifier, config: variantConfig.optional() });

const sourceInput = section({
  url: httpUrl,
  commit: line(100),
  title: line(500),
  author: line(200),
}).partial();

const { $schema: _, ...policyJsonSchema } = z.toJSONSchema(policyFields);

const policyInput = z
  .unknown()
  .meta({ anyOf: [{ type: "string", enum: SHIPPED_POLICIES }, policyJsonSchema] })
  .pipe(policyOrName);

export const startBody = section({
  canary: variantInput,
  baseline: variantInput.optional().describe("Needed for an agent's first rollout, and ignored after that."),
  policy: policyInput.optional().describe("The default is the one that the agent was last given."),
  goBack: z.boolean().optional().describe("The canary is the baseline: end the live and queued rollouts."),
  now: z.boolean().optional().describe("Replace the live rollout instead of queueing behind it."),
  source: sourceInput.optional(),
});

const note = line(1000).optional();
const expect = section({
  baseline: identifier.describe("The baseline's id."),
  live: identifier.nullable().describe("The live rollout's id."),
  queued: identifier.nullable().describe("The queued rollout's id."),
  step: z.int().describe("The live rollout's step."),
  tripped: z.array(z.string().max(300)).max(200).describe("The guardrails that it is paused for."),
  concerns: z
    .array(z.string().max(400))
    .max(400)
    .describe("The keys of its concerns. Only a new one is refused."),
})
  .partial()
  .optional()
  .describe("What the caller saw. If any of it has changed, the answer is 409.");

export const revertBody = section({ note, expect }).nullish();
export const actionBody = section({
  note,
  expect,
  policy: policyInput.optional().describe("For retry only."),
}).nullish();

export const agentParams = z.object({ agent: agentName });
export const rolloutParams = z.object({ id: identifier });

export const ticketParams = z.object({
  ticket: identifier.describe("Its name in Linear, its id, or the id of its rollout or finding."),
});

export const pageQuery = z.object({
  limit: z.coerce.number().int().min(1).max(1000).default(100),
  cursor: z.string().max(2000).optional().describe("The `next` of the page before."),
});

const UNTIL_HINT =
  "must be a time with its zone, such as 2027-01-04T09:00:00Z, or a length of time, such as 3d";

export const noteBody = section({ note }).nullish();
export const freezeBody = section({
  note: line(1000).refine(Boolean, "must say why"),
  until: z.union([z.iso.datetime({ offset: true }), duration], UNTIL_HINT).optional(),
});
