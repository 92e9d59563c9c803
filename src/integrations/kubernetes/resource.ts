import { z } from "zod";
import { type Policy, policyFields, policySchema } from "../../core/decide/policy/policy.ts";
import { SHIPPED_POLICIES, shippedPolicy } from "../../core/decide/policy/shipped.ts";
import { whyCannotFollow } from "../../core/decide/rollout/driver.ts";
import type { Source } from "../../core/decide/rollout/rollout.ts";
import { duration, httpUrl, line } from "../../core/parsing/fields.ts";
import { describeIssues } from "../../core/parsing/issues.ts";
import { type Condition, GROUP, type KubeObject } from "./kinds.ts";
import { ResourceProblem } from "./problem.ts";

/** A Service's name has 63 characters, and a variant's id takes 11 of them. */
const MAX_NAME_LENGTH = 52;

const name = z.string().min(1).max(253);
const port = z.int().min(1).max(65_535);
const headerName = z.string().regex(/^[A-Za-z0-9_-]{1,256}$/);
const anyObject = z.record(z.string(), z.unknown());

const match = z
  .object({
    path: z.object({
      type: z.enum(["Exact", "PathPrefix", "RegularExpression"]).optional(),
      value: z.string().max(1024),
    }),
    method: z.string().max(16),
    headers: z
      .array(
        z.object({
          type: z.enum(["Exact", "RegularExpression"]).optional(),
          name,
          value: z.string().max(4096),
        }),
      )
      .max(15),
  })
  .partial();

const routeSpec = z.object({
  parentRefs: z
    .array(
      z.object({ name, namespace: name.optional(), sectionName: name.optional(), port: port.optional() }),
    )
    .min(1)
    .max(32)
    .describe("The Gateways to attach to."),
  adopt: name
    .optional()
    .describe(
      "An HTTPRoute to take over under its own name, so that the policies which name it keep applying.",
    ),
  policiesFrom: name
    .optional()
    .describe(
      "A Service whose policies each variant's Service gets too. The default is the resource's name.",
    ),
  labels: z
    .record(z.string(), z.string())
    .optional()
    .describe("The HTTPRoute's, for policies that select it."),
  hostnames: z.array(name).max(16).optional(),
  matches: z
    .array(match)
    .max(16)
    .optional()
    .describe("As in an HTTPRoute rule. The default is every request."),
  filters: z.array(anyObject).max(16).optional().describe("As in an HTTPRoute rule."),
  timeouts: z
    .object({ request: name, backendRequest: name })
    .partial()
    .optional()
    .describe("As in an HTTPRoute rule."),
  port: port
    .optional()
    .describe(
      "The pods' port. The default is the containerPort named http, or else the first that is not for monitoring.",
    ),
  subjectHeader: headerName
    .optional()
    .describe("A header with the user's or the conversation's id, whose last digits choose the variant."),
  stickyCookie: headerName
    .optional()
    .describe("The name of a cookie that keeps a caller on one variant during a step."),
  stickyHeader: headerName
    .optional()
    .describe("A request that names a variant in this header goes to it, while it has traffic."),
  drain: duration.default("2m").describe("How long pods stay after their traffic is taken away."),
});

export const resourceSpec = z.object({
  replicas: z
    .int()
    .min(0)
    .max(100_000)
    .default(1)
    .describe("The baseline's size. The canary gets its share, rounded up."),
  template: anyObject.describe(
    "A pod template, as in a Deployment. Changing it, or a ConfigMap that it uses, starts a rollout.",
  ),
  sharedConfigMaps: z
    .array(name)
    .max(64)
    .optional()
    .describe("ConfigMaps that every variant uses as they are. A change to one starts no rollout."),
  route: routeSpec,
  policy: policyFields.optional(),
  policyName: z.enum(SHIPPED_POLICIES).optional().describe("A shipped policy, instead of policy."),
});

export const resourceStatus = z
  .object({
    observedGeneration: z.int(),
    phase: z.string(),
    weight: z.number(),
    drop: z.number(),
    p: z.number(),
    reason: z.string(),
    baseline: z.string(),
    canary: z.string(),
    template: z.string().describe("The variant that the spec describes."),
    rolloutId: z.string(),
    route: z.string().describe("The HTTPRoute's name."),
    replicas: z.int().describe("The baseline's pods."),
    selector: z.string().describe("Selects every variant's pods, for autoscalers."),
  })
  .partial();

export type RouteSpec = z.output<typeof routeSpec>;
export type ResourceStatus = z.output<typeof resourceStatus> & { conditions?: Condition[] };

/** The API server has checked the spec against the CRD, which is made from the schema above. */
export interface AgentRollout extends KubeObject {
  spec: z.output<typeof resourceSpec>;
  status?: ResourceStatus;
}

export function agentOf({ namespace, name }: { namespace: string; name: string }): string {
  return `${namespace}.${name}`;
}

/** A namespace has no dot in it. */
export function locationOf(agent: string): { namespace: string; name: string } {
  const [namespace = "", ...rest] = agent.split(".");
  return { namespace, name: rest.join(".") };
}

/** A route keeps its name, since a second one would be left with weights that nobody changes. */
export function routeNameOf({ metadata, spec, status }: AgentRollout): string {
  return status?.route ?? spec.route.adopt ?? metadata.name;
}

export function policySourceOf({ metadata, spec }: AgentRollout): string {
  return spec.route.policiesFrom ?? metadata.name;
}

export function checkName({ metadata: { name } }: AgentRollout): void {
  if (name.length > MAX_NAME_LENGTH) {
    throw new ResourceProblem(
      "NameTooLong",
      `The name has ${name.length} characters. Its Services allow ${MAX_NAME_LENGTH}.`,
    );
  }
  if (!/^[a-z][a-z0-9-]*$/.test(name)) {
    throw new ResourceProblem(
      "InvalidName",
      "The name must begin with a letter and hold no dot, as its Services' names must.",
    );
  }
}

export function policyOf({ spec }: AgentRollout): Policy {
  const result = policySchema.safeParse(
    spec.policyName ? shippedPolicy(spec.policyName) : (spec.policy ?? {}),
  );
  if (!result.success) throw new ResourceProblem("InvalidPolicy", describeIssues(result.error));
  const inability = whyCannotFollow("agent-rollout", result.data);
  if (inability) throw new ResourceProblem("InvalidPolicy", inability);
  return result.data;
}

/** A poor annotation is cut or left out: it is no reason to hold a rollout up. */
export function sourceOf({ metadata: { annotations = {} } }: KubeObject): Source | null {
  const text = (key: string): string | undefined =>
    line(200).safeParse(annotations[`${GROUP}/${key}`]?.slice(0, 200)).data;
  const url = httpUrl.safeParse(annotations[`${GROUP}/url`]).data;
  const source = { url, commit: text("commit"), title: text("title"), author: text("author") };
  return Object.values(source).some(Boolean) ? source : null;
}
