import {
  type Policy,
  type PolicyFields,
  policyFields,
  policySchema,
} from "../../../core/decide/policy/policy.ts";
import { policyOrName } from "../../../core/decide/policy/shipped.ts";
import { type OutsideDriver, whyCannotFollow } from "../../../core/decide/rollout/driver.ts";
import { describeIssues } from "../../../core/parsing/issues.ts";
import { parseYaml } from "../../../core/parsing/yaml.ts";
import { messageOf } from "../../../core/refusal.ts";
import { GROUP, type Metadata } from "../kinds.ts";
import { ResourceProblem } from "../problem.ts";

const GATE = `${GROUP}/gate`;
const POLICY = `${GROUP}/policy`;
const MAX_STEPS = 20;

/** Only `false` turns it off, so that a slip such as `yes` leaves nothing ungated. */
export function isGated({ annotations }: Metadata): boolean {
  return annotations?.[GATE] !== undefined && annotations[GATE].trim().toLowerCase() !== "false";
}

/** The annotation's policy, with the resource's weights as its steps. Throws a problem. */
export function policyFor(
  driver: OutsideDriver["kind"],
  { annotations }: Metadata,
  weights: number[],
): Policy {
  if (weights.length > MAX_STEPS)
    throw new ResourceProblem(
      "TooManySteps",
      `It has ${weights.length} steps, and a rollout can have ${MAX_STEPS}.`,
    );
  const stated = readAnnotation(annotations?.[POLICY]?.trim() || "{}");
  const inability = whyCannotFollow(driver, stated.policy);
  if (inability) throw new ResourceProblem("InvalidPolicy", `${POLICY}: ${inability}`);

  // A last weight that leaves the baseline just the policy's holdback is that step.
  const { holdback } = stated.policy;
  const steps = weights.at(-1) === 100 - holdback ? weights.with(-1, 100) : weights;
  const result = policySchema.safeParse({ ...stated.policy, steps, approveBefore: stated.approveBefore });
  if (!result.success)
    throw new ResourceProblem("InvalidPolicy", `${POLICY}: ${describeIssues(result.error)}`);
  return result.data;
}

/** Its approvals are kept apart, since they can only be checked against the resource's steps. */
function readAnnotation(text: string): { policy: Policy; approveBefore: number[] } {
  const invalid = (why: string): ResourceProblem => new ResourceProblem("InvalidPolicy", why);
  const isName = /^[\w-]+$/.test(text);
  let fields: PolicyFields = {};
  try {
    if (!isName) fields = parseYaml({ name: POLICY, text }, policyFields);
  } catch (error) {
    throw invalid(messageOf(error));
  }
  const { steps, approveBefore, ...rest } = fields;
  if (steps) throw invalid(`${POLICY}: the steps are the resource's own, so take them out of the policy.`);
  const result = policyOrName.safeParse(isName ? text.toLowerCase() : rest);
  if (!result.success) throw invalid(`${POLICY}: ${describeIssues(result.error)}`);
  return { policy: result.data, approveBefore: approveBefore ?? result.data.approveBefore };
}
