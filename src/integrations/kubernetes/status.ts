import type { GateReading } from "../../core/decide/gate/decide.ts";
import { explain } from "../../core/decide/gate/explain.ts";
import type { Agent } from "../../core/decide/rollout/agent.ts";
import { declarationOf } from "../../core/decide/rollout/driver.ts";
import { hasEnded, type Rollout } from "../../core/decide/rollout/rollout.ts";
import { toIso } from "../../core/time/duration.ts";
import { toPascalCase } from "./events.ts";
import type { Condition } from "./kinds.ts";
import type { ResourceProblem } from "./problem.ts";
import type { AgentRollout, ResourceStatus } from "./resource.ts";
import { OWNER_LABEL } from "./workloads/manifests.ts";

export interface Observed {
  agent: Agent | null;
  /** The live rollout, or else the newest one of the declared variant. */
  rollout: Rollout | null;
  queued: Rollout | null;
  reading: GateReading | null;
  problem: ResourceProblem | undefined;
  /** Set until the controller has the variant that the spec describes. */
  declaring: string | null;
  /** What the cluster has yet to do. */
  waiting: string | null;
  baselinePods: number;
  route: string | undefined;
}

const CONDITIONS = ["Ready", "Reconciling", "Stalled", "Promoted"] as const;

/**
 * The conditions that are true in each state. Helm and Flux wait minutes for Ready, and then fail the release,
 * so a rollout, which takes hours, is Ready as soon as the gate has it.
 */
const TRUE_CONDITIONS = {
  applying: ["Reconciling"],
  rollingOut: ["Ready"],
  promoted: ["Ready", "Promoted"],
  stalled: ["Stalled"],
} satisfies Record<string, (typeof CONDITIONS)[number][]>;

interface Summary {
  state: keyof typeof TRUE_CONDITIONS;
  reason: string;
  message: string;
}

/** The conditions carry the spec's generation, so they speak of its template, whichever variant is live. */
function summarize(observed: Observed, now: number): Summary {
  const { agent, rollout, queued, reading, problem, declaring, waiting } = observed;
  if (problem) return { state: "stalled", reason: problem.reason, message: problem.message };
  if (declaring) return { state: "applying", reason: "Waiting", message: declaring };
  if (queued) return { state: "rollingOut", reason: "Queued", message: queued.reason.message };
  if (rollout && !hasEnded(rollout)) {
    const { code, message } =
      reading && rollout.phase === "testing" ? explain(reading, rollout.policy, now) : rollout.reason;
    return {
      state: rollout.phase === "starting" || waiting ? "applying" : "rollingOut",
      reason: toPascalCase(code),
      message: `${message} ${waiting ?? ""}`.trim(),
    };
  }
  if (waiting || !agent) return { state: "applying", reason: "Waiting", message: waiting ?? "" };
  const baseline = agent.desired.baseline.id;
  if (declarationOf(agent)?.variant === baseline) {
    return {
      state: "promoted",
      reason: "Serving",
      message: `The template, ${baseline}, has all the traffic.`,
    };
  }
  const { code = "rejected", message = "" } = rollout?.reason ?? {};
  const next = `${baseline} is serving. Change the template, or run: scoregate retry ${agent.name}`;
  return { state: "stalled", reason: toPascalCase(code), message: `${message} ${next}`.trim() };
}

export function statusOf(resource: AgentRollout, observed: Observed, now: number): ResourceStatus {
  const { agent, rollout, reading } = observed;
  const observedGeneration = resource.metadata.generation;
  const { state, reason, message } = summarize(observed, now);
  const trueTypes: string[] = TRUE_CONDITIONS[state];
  const conditions = CONDITIONS.map((type): Condition => {
    const status = trueTypes.includes(type) ? "True" : "False";
    const before = resource.status?.conditions?.find((one) => one.type === type && one.status === status);
    const lastTransitionTime = before?.lastTransitionTime ?? toIso(now).replace(/\.\d+/, "");
    return { type, status, reason, message: message.slice(0, 2000), observedGeneration, lastTransitionTime };
  });
  const baseline = agent?.desired.baseline.id;
  const test = reading?.comparison.test;
  return {
    observedGeneration,
    phase: rollout?.phase ?? (agent?.appliedRevision ? "stable" : "starting"),
    weight: rollout?.weight ?? 0,
    drop: test ? Number(test.drop.toFixed(3)) : undefined,
    p: test ? Number(test.p.toPrecision(2)) : undefined,
    reason,
    baseline,
    canary: agent?.desired.canary?.id,
    template: declarationOf(agent)?.variant,
    rolloutId: rollout?.id,
    route: observed.route,
    replicas: observed.baselinePods,
    // Every variant's pods, so that an autoscaler sizes the baseline for the whole load, which an abort gives it.
    selector: `${OWNER_LABEL}=${resource.metadata.name}`,
    conditions,
  };
}
