import { Refusal } from "../../refusal.ts";
import { type Policy, SHADOW } from "../policy/policy.ts";

/** What starts an agent's rollouts, and moves its traffic. */
export type Driver = ClientsDriver | AgentRolloutDriver | OutsideDriver;

/** Rollouts are started through the API, and the agent's clients assign users from the split. */
export interface ClientsDriver {
  kind: "clients";
}

/** A Kubernetes resource declares the variant and the policy, and its route moves the traffic. */
export interface AgentRolloutDriver {
  kind: "agent-rollout";
  uid: string;
  variant: string;
  policy: Policy;
}

/** Another controller keeps the pods and the traffic, and Scoregate says when it may go on. */
export interface OutsideDriver {
  kind: "argo" | "flagger";
  uid: string;
  /** Why its resource cannot be gated. */
  problem: string | null;
  /** The rollout that the controller was last seen carrying out. Once that has ended, it is told to abort. */
  following: { rolloutId: string; variant: string } | null;
  /** The variant that the controller holds as aborted, and the policy that a retry of it would have. */
  aborted: { variant: string; policy: Policy } | null;
  /** The controller's own hash: Argo's of the steps, and the one by which Flagger's hooks name a variant. */
  checksum?: string;
}

export const CLIENTS: ClientsDriver = { kind: "clients" };

/** What a caller can ask that not every driver can do. */
export type DriverAction = "start" | "remove" | "revert" | "shadow" | "audience";

interface Abilities {
  /** Completes "The agent is …". */
  name: string;
  /** For each action, what to do instead, or null if the driver can do it. */
  instead: Record<DriverAction, string | null>;
}

const ROUTED_TRAFFIC = {
  shadow: "Its route gives each request to one variant, so it cannot have a shadow step.",
  audience: "Its route knows no subject's attributes, so it cannot have an audience.",
};

const ABILITIES: Record<Driver["kind"], Abilities> = {
  clients: {
    name: "served by its clients",
    instead: { start: null, remove: null, revert: null, shadow: null, audience: null },
  },
  "agent-rollout": {
    name: "an AgentRollout",
    instead: {
      start: "Change its template to start a rollout.",
      remove: "Delete that resource first.",
      revert: null,
      ...ROUTED_TRAFFIC,
    },
  },
  argo: {
    name: "rolled out by Argo Rollouts",
    instead: {
      start: "Change the Rollout's template to start a rollout.",
      remove: "Take scoregate.dev/gate off the Rollout first.",
      revert:
        "To go back, restore the Rollout's earlier template, and then skip its steps: kubectl argo rollouts promote --full",
      ...ROUTED_TRAFFIC,
    },
  },
  flagger: {
    name: "rolled out by Flagger",
    instead: {
      start: "Change the Deployment's template to start a rollout.",
      remove: "Take scoregate.dev/gate off the Canary first.",
      revert: "To go back, restore the Deployment's earlier template, with skipAnalysis: true on the Canary.",
      ...ROUTED_TRAFFIC,
    },
  },
};

/** Completes "The agent is …". */
export function describeDriver({ kind }: Driver): string {
  return ABILITIES[kind].name;
}

/** A refusal of an agent to a resource, if something else drives it. */
export function checkFreeFor(
  kind: Driver["kind"],
  agent: { name: string; driver: Driver },
  isLive: boolean,
): void {
  if (agent.driver.kind === kind || (agent.driver.kind === "clients" && !isLive)) return;
  const why =
    agent.driver.kind === "clients"
      ? "has a live rollout that was started through the API"
      : `is ${describeDriver(agent.driver)} already`;
  throw new Refusal("conflict", `The agent ${agent.name} ${why}.`);
}

export function checkDriverCan(agent: { name: string; driver: Driver }, action: DriverAction): void {
  const { name, instead } = ABILITIES[agent.driver.kind];
  if (instead[action] !== null) throw new Refusal("conflict", `${agent.name} is ${name}. ${instead[action]}`);
}

/** Why a driver cannot carry out a policy, or null if it can. */
export function whyCannotFollow(kind: Driver["kind"], { steps, audience, watch }: Policy): string | null {
  const { instead } = ABILITIES[kind];
  if (watch.action === "revert" && instead.revert)
    return "Only its own controller can bring an earlier baseline back, so watch.action cannot be revert.";
  return (steps.includes(SHADOW) ? instead.shadow : null) ?? (audience ? instead.audience : null);
}

/** The policy under which a driver retries a variant, if not that of its last rollout. Throws if it cannot. */
export function policyOfRetry(
  driver: Driver,
  variant: string,
  asked: Policy | undefined,
): Policy | undefined {
  switch (driver.kind) {
    case "clients":
      return asked;
    case "agent-rollout":
      if (driver.variant === variant && !asked) return driver.policy;
      throw new Refusal(
        "conflict",
        "An AgentRollout can only retry its current template, under its own policy.",
      );
    case "argo":
      if (driver.aborted?.variant === variant && !asked) return driver.aborted.policy;
      throw new Refusal(
        "conflict",
        "A Rollout can only retry its current template, under its own policy, once Argo Rollouts has aborted it.",
      );
    case "flagger":
      throw new Refusal(
        "conflict",
        "Flagger retries only a changed template. Run kubectl rollout restart on the Deployment.",
      );
  }
}

/** What an AgentRollout has declared for an agent, if one drives it. */
export function declarationOf(agent: { driver: Driver } | null | undefined): AgentRolloutDriver | null {
  return agent?.driver.kind === "agent-rollout" ? agent.driver : null;
}

/** The other controller that drives an agent, if one does. */
export function outsideDriverOf(agent: { driver: Driver } | null | undefined): OutsideDriver | null {
  return agent?.driver.kind === "argo" || agent?.driver.kind === "flagger" ? agent.driver : null;
}

/** Why an agent's resource cannot be gated, if Scoregate cannot say so in the resource's own status. */
export function problemOf(agent: { driver: Driver } | undefined): string | null {
  return outsideDriverOf(agent)?.problem ?? null;
}
