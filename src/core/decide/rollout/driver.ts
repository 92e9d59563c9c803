import { Refusal } from "../../refusal.ts";
import { type Policy, SHADOW } from "../policy/policy.ts";

/** What starts an agent's rollouts, and moves its traffic. */
export type Driver = ClientsDriver | AgentRolloutDriver;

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

export const CLIENTS: ClientsDriver = { kind: "clients" };

/** What a caller can ask that not every driver can do. */
export type DriverAction = "start" | "remove" | "shadow" | "audience";

interface Abilities {
  /** Completes "The agent is …". */
  name: string;
  /** For each action, what to do instead, or null if the driver can do it. */
  instead: Record<DriverAction, string | null>;
}

const ABILITIES: Record<Driver["kind"], Abilities> = {
  clients: {
    name: "served by its clients",
    instead: { start: null, remove: null, shadow: null, audience: null },
  },
  "agent-rollout": {
    name: "an AgentRollout",
    instead: {
      start: "Change its template to start a rollout.",
      remove: "Delete that resource first.",
      shadow: "Its route gives each request to one variant, so it cannot have a shadow step.",
      audience: "Its route knows no subject's attributes, so it cannot have an audience.",
    },
  },
};

export function checkDriverCan(agent: { name: string; driver: Driver }, action: DriverAction): void {
  const { name, instead } = ABILITIES[agent.driver.kind];
  if (instead[action] !== null) throw new Refusal("conflict", `${agent.name} is ${name}. ${instead[action]}`);
}

/** Why a driver cannot carry out a policy, or null if it can. */
export function whyCannotFollow(kind: Driver["kind"], { steps, audience }: Policy): string | null {
  const { instead } = ABILITIES[kind];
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
  }
}

/** What an AgentRollout has declared for an agent, if one drives it. */
export function declarationOf(agent: { driver: Driver } | null | undefined): AgentRolloutDriver | null {
  return agent?.driver.kind === "agent-rollout" ? agent.driver : null;
}
