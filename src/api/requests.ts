import { z } from "zod";
import { agentName, httpUrl, identifier, line } from "../input/fields.ts";
import { parseOrRefuse, section } from "../input/issues.ts";
import { defaultPolicy, type Policy, policyFields, policySchema } from "../policy/policy.ts";
import { SHIPPED_POLICIES, shippedPolicy } from "../policy/shipped.ts";

const CONFIG_KB = 256;
const CONFIG_DEPTH = 32;

function nestsDeeper(value: unknown, levels: number): boolean {
  if (typeof value !== "object" || value === null) return false;
  return levels === 0 || Object.values(value).some((inner) => nestsDeeper(inner, levels - 1));
}

const config = z
  .unknown()
  .refine((value) => !nestsDeeper(value, CONFIG_DEPTH), {
    error: `must nest at most ${CONFIG_DEPTH} deep`,
    abort: true,
  })
  .refine(
    (value) => Buffer.byteLength(JSON.stringify(value)) <= CONFIG_KB * 1024,
    `must be at most ${CONFIG_KB} KB`,
  )
  // As it will read back from the store, so that the same config compares as the same.
  .overwrite((value) => JSON.parse(JSON.stringify(value)))
  .describe("Any JSON: a model, a prompt, tools, or the URL of a deployment.");

export const variantInput = section({ id: identifier, config: config.optional() });

export const sourceInput = section({
  url: httpUrl,
  commit: line(100),
  title: line(500),
  author: line(200),
}).partial();

const { $schema: _, ...policyJsonSchema } = z.toJSONSchema(policyFields);

// Parsed by `toPolicy`, because a union's error would not name the key at fault.
const policyInput = z
  .unknown()
  .meta({ anyOf: [{ type: "string", enum: SHIPPED_POLICIES }, policyJsonSchema] });

export const startBody = section({
  canary: variantInput,
  baseline: variantInput.optional().describe("Needed for an agent's first rollout, and ignored after that."),
  policy: policyInput.optional(),
  now: z.boolean().optional().describe("Replace the live rollout instead of queueing behind it."),
  source: sourceInput.optional(),
});

const policyKey = z.object({ policy: policySchema });

export function toPolicy(policy: unknown): Policy {
  if (policy === undefined || policy === null) return defaultPolicy;
  return typeof policy === "string" ? shippedPolicy(policy) : parseOrRefuse(policyKey, { policy }).policy;
}

const note = line(1000).optional();
export const noteBody = section({ note }).nullish();
export const actionBody = section({
  note,
  policy: policyInput.optional().describe("For retry only."),
}).nullish();

export const agentParams = z.object({ agent: agentName });
export const rolloutParams = z.object({ id: identifier });

export const pageQuery = z.object({
  limit: z.coerce.number().int().min(1).max(1000).default(100),
  cursor: z.string().max(2000).optional().describe("The `next` of the page before."),
});
