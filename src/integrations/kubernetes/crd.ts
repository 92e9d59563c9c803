import { z } from "zod";
import { defaultPolicy, percent, policyFields } from "../../core/decide/policy/policy.ts";
import { SHIPPED_POLICIES, shippedPolicy } from "../../core/decide/policy/shipped.ts";
import { whyCannotFollow } from "../../core/decide/rollout/driver.ts";
import { AGENT_ROLLOUT, GROUP } from "./kinds.ts";
import { resourceSpec, resourceStatus } from "./resource.ts";

interface Schema {
  properties?: Record<string, Schema>;
  items?: Schema;
  [keyword: string]: unknown;
}

const ANY_FIELDS = { "x-kubernetes-preserve-unknown-fields": true };

/** The subset of OpenAPI that Kubernetes calls structural. It refuses unknown keys by itself. */
function structural({ additionalProperties, propertyNames: _, properties, items, ...rest }: Schema): Schema {
  // A value that may be `false` or an object has no structural form, so the controller checks it.
  if (rest.anyOf) return { description: rest.description, ...ANY_FIELDS };
  const isMapOfTexts = (additionalProperties as Schema | undefined)?.type === "string";
  return {
    ...rest,
    ...(properties && {
      properties: Object.fromEntries(Object.entries(properties).map(([key, one]) => [key, structural(one)])),
    }),
    ...(items && { items: structural(items) }),
    ...(isMapOfTexts ? { additionalProperties } : Boolean(additionalProperties) && ANY_FIELDS),
  };
}

function schemaOf(source: z.ZodType): Schema {
  return structural(z.toJSONSchema(source, { target: "openapi-3.0", io: "input" }) as Schema);
}

/** The policy's rules across fields, in CEL. A test against a real API server holds them to the server's own. */
function policyRules(): { rule: string; message: string }[] {
  const { scale, gate, holdback, steps } = defaultPolicy;
  const double = (value: number): string => value.toFixed(1);
  const range = `self.?scale.?max.orValue(${double(scale.max)}) - self.?scale.?min.orValue(${double(scale.min)})`;
  // Lists and texts are reached by has(): behind an optional, the API server cannot tell that they are short.
  const longerThanZero = (key: string): string =>
    `!has(self.step) || !has(self.step.${key}) || self.step.${key}.matches('[1-9]')`;
  const isStep = `has(self.steps) ? step in self.steps : step in [${steps.map(Number).map(double).join(", ")}]`;
  const holdbackOrDefault = `self.?holdback.orValue(${double(holdback)})`;
  const minInteractions = `self.gate.?minInteractions.orValue(${gate.minInteractions})`;
  const rules = {
    "steps: 100 can only be the last step":
      "!has(self.steps) || self.steps.indexOf(100.0) in [-1, self.steps.size() - 1]",
    "steps: with no holdback, a lone step of 100 would test nothing": `!has(self.steps) || self.steps != [100.0] || ${holdbackOrDefault} > 0.0`,
    "audience: an AgentRollout's route knows no subject's attributes": "!has(self.audience)",
    "gate.adjustForSubjects: needs a shadow step, which an AgentRollout cannot have":
      "!self.?gate.?adjustForSubjects.orValue(false)",
    "scale: max must be above min": `${range} > 0.0`,
    "gate.maxDrop: must be smaller than the scale's range": `!self.?gate.?maxDrop.hasValue() || self.gate.maxDrop < ${range}`,
    "gate.maxInteractions: must be at least minInteractions": `!self.?gate.?maxInteractions.hasValue() || self.gate.maxInteractions >= ${minInteractions}`,
    "step.maxDuration: must be longer than 0s": longerThanZero("maxDuration"),
    "step.readyWithin: must be longer than 0s": longerThanZero("readyWithin"),
    "approveBefore: must name steps of this policy": `!has(self.approveBefore) || self.approveBefore.all(step, step == 100.0 || (${isStep}))`,
  };
  return Object.entries(rules).map(([message, rule]) => ({ rule, message }));
}

/** `audience` stays in the schema to be refused. An unknown key would be dropped in silence, and its rules with it. */
const routedPolicy = policyFields.extend({
  steps: z
    .array(percent)
    .min(1)
    .max(20)
    .optional()
    .describe("The canary's share of traffic at each step, in percent."),
  audience: z.looseObject({}).optional().describe("An AgentRollout cannot have one."),
});

const conditions = z.array(
  z.object({
    type: z.string(),
    status: z.enum(["True", "False", "Unknown"]),
    reason: z.string(),
    message: z.string(),
    observedGeneration: z.int().optional(),
    lastTransitionTime: z.string(),
  }),
);

export function agentRolloutCrd(): object {
  const spec = schemaOf(resourceSpec.extend({ policy: routedPolicy.optional() }));
  const unfit = SHIPPED_POLICIES.filter((name) => whyCannotFollow("agent-rollout", shippedPolicy(name)));
  spec["x-kubernetes-validations"] = [
    ...unfit.map((name) => ({
      rule: `!has(self.policyName) || self.policyName != '${name}'`,
      message: `policyName: ${name} has a shadow step, which an AgentRollout cannot have`,
    })),
    { rule: "!has(self.policy) || !has(self.policyName)", message: "set policy or policyName, not both" },
  ];
  Object.assign(spec.properties?.policy ?? {}, { "x-kubernetes-validations": policyRules() });
  const column = (name: string, type: string, field: string): object => ({
    name,
    type,
    jsonPath: `.status.${field}`,
  });
  const { kind, plural, apiVersion } = AGENT_ROLLOUT;
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${plural}.${GROUP}` },
    spec: {
      group: GROUP,
      scope: "Namespaced",
      names: { kind, plural, singular: kind.toLowerCase() },
      versions: [
        {
          name: apiVersion.split("/")[1],
          served: true,
          storage: true,
          subresources: {
            status: {},
            scale: {
              specReplicasPath: ".spec.replicas",
              statusReplicasPath: ".status.replicas",
              labelSelectorPath: ".status.selector",
            },
          },
          additionalPrinterColumns: [
            column("Phase", "string", "phase"),
            column("Weight", "number", "weight"),
            column("Drop", "number", "drop"),
            column("P", "number", "p"),
            column("Reason", "string", "reason"),
            { name: "Age", type: "date", jsonPath: ".metadata.creationTimestamp" },
          ],
          schema: {
            openAPIV3Schema: {
              type: "object",
              description: "An agent's pods and route, whose changes are rolled out by judge scores.",
              required: ["spec"],
              properties: {
                spec,
                // Flux takes a resource with no status for a healthy one.
                status: {
                  ...schemaOf(resourceStatus.extend({ conditions: conditions.optional() })),
                  default: { observedGeneration: -1 },
                },
              },
            },
          },
        },
      ],
    },
  };
}
