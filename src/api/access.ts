import { createHash } from "node:crypto";
import { z } from "zod";
import { GATE_ACTOR } from "../core/decide/rollout/decision.ts";
import { globs, identifier, secret } from "../core/parsing/fields.ts";
import { matchGlobs } from "../core/parsing/globs.ts";
import { section } from "../core/parsing/issues.ts";
import { Refusal } from "../core/refusal.ts";
import type { OidcConfig, RoleGrant } from "../integrations/oidc/config.ts";
import { isGrantedTo, type Person } from "../integrations/oidc/person.ts";

export const ROLES = ["viewer", "reporter", "deployer", "tester", "autofix", "operator"] as const;
export type Role = (typeof ROLES)[number];

const ROLES_THAT_MAY = {
  assign: ["viewer", "reporter", "deployer", "operator"],
  /** Read agents, rollouts and decisions, which hold nothing of users. */
  follow: ["viewer", "deployer", "operator"],
  view: ["viewer", "operator"],
  report: ["reporter", "operator"],
  start: ["deployer", "operator"],
  /** Read kept cases, which hold users' words. The role `autofix` also needs the config's consent. */
  replay: ["tester", "autofix", "operator"],
  /** Read the evidence of tickets, and report on attempts at them. */
  autofix: ["autofix", "operator"],
  operate: ["operator"],
} satisfies Record<string, Role[]>;

export type Permission = keyof typeof ROLES_THAT_MAY;

const token = section({
  name: identifier.refine((name) => name !== GATE_ACTOR, "is the name of Scoregate's own decisions"),
  role: z.enum(ROLES),
  token: secret,
  agents: globs.optional(),
});

export const tokensConfig = z.array(token).superRefine((tokens, context) => {
  const repeated = tokens.findIndex(
    (one, index) => tokens.findIndex((other) => other.token === one.token) < index,
  );
  if (repeated >= 0)
    context.addIssue({ code: "custom", path: [repeated, "token"], message: "is used twice" });
});

export type TokenConfig = z.output<typeof token>;

/** Who is calling. */
export interface Principal {
  name: string;
  role: Role;
  /** Null when the caller reaches every agent. */
  reaches: ((agent: string) => boolean) | null;
  /** Set for a person who is an operator of some agents, and may be only a viewer of others that they reach. */
  operates?: (agent: string) => boolean;
}

/** The caller of a server with no tokens, which only this machine can reach. */
export const LOCAL: Principal = { name: "local", role: "operator", reaches: null };

/** Who may call, by the config. */
export interface Directory {
  /** Throws a refusal if the token is missing or unknown. */
  byToken(token: string | undefined): Principal;
  /** The principal of the first token that passes a test. */
  findToken(isWanted: (token: string) => boolean): Principal | null;
  /** Null if the person has no role, or the config no longer trusts the issuer. */
  byPerson(person: Person): Principal | null;
  hasTokens: boolean;
}

/** Null if the config asks nobody to sign in. Tokens are looked up by digest, so the time that takes says nothing of them. */
export function createDirectory(tokens: TokenConfig[], oidc: OidcConfig | undefined): Directory | null {
  if (tokens.length === 0 && !oidc) return null;
  const digest = (text: string): string => createHash("sha256").update(text).digest("base64");
  const entries = tokens.map(({ name, role, token, agents }) => ({
    token,
    principal: { name, role, reaches: agents ? matchGlobs(agents) : null },
  }));
  const byDigest = new Map(entries.map(({ token, principal }) => [digest(token), principal]));
  return {
    hasTokens: tokens.length > 0,
    byToken(given: string | undefined): Principal {
      const principal = given ? byDigest.get(digest(given)) : undefined;
      if (principal) return principal;
      throw new Refusal(
        "unauthenticated",
        given ? UNKNOWN_TOKEN : "Send a token, as Authorization: Bearer TOKEN.",
      );
    },
    findToken: (isWanted) => entries.find(({ token }) => isWanted(token))?.principal ?? null,
    byPerson: (person) => (oidc?.issuer === person.issuer ? principalOf(person, oidc.roles) : null),
  };
}

export const UNKNOWN_TOKEN = "The token is not known.";

/** Roles add up: over each agent, a person has the strongest that any grant gives them. */
function principalOf(person: Person, grants: RoleGrant[]): Principal | null {
  const given = grants.filter((grant) => isGrantedTo(grant, person));
  if (given.length === 0) return null;
  const asOperator = given.filter(({ role }) => role === "operator");
  const viewer: Principal = { name: person.name, role: "viewer", reaches: reachOf(given) };
  return asOperator.length === 0
    ? viewer
    : { ...viewer, role: "operator", operates: reachOf(asOperator) ?? undefined };
}

function reachOf(grants: RoleGrant[]): Principal["reaches"] {
  const reachOfEach = grants.map(({ agents }) => agents && matchGlobs(agents));
  if (reachOfEach.includes(undefined)) return null;
  return (agent) => reachOfEach.some((reaches) => reaches?.(agent));
}

/** The caller for one request: reaching only the agents over which they have its permission. Throws if there are none. */
export function withPermission(principal: Principal, permission: Permission): Principal {
  requirePermission(principal, permission);
  const roles: Role[] = ROLES_THAT_MAY[permission];
  return principal.operates && !roles.includes("viewer")
    ? { ...principal, reaches: principal.operates }
    : principal;
}

export function isOperatorOf({ role, reaches, operates }: Principal, agent: string): boolean {
  return role === "operator" && ((operates ?? reaches)?.(agent) ?? true);
}

export function requirePermission({ name, role }: Principal, permission: Permission): void {
  const roles: Role[] = ROLES_THAT_MAY[permission];
  if (!roles.includes(role)) {
    throw new Refusal("forbidden", `${name} has the role ${role}, and this needs ${roles.join(" or ")}.`);
  }
}

export function requireAgent({ name, reaches }: Principal, agent: string): void {
  if (reaches && !reaches(agent))
    throw new Refusal("forbidden", `The access of ${name} does not reach this agent.`);
}

/** `what` begins the refusal, as in "Metrics name". */
export function requireEveryAgent({ reaches }: Principal, what: string): void {
  if (reaches) throw new Refusal("forbidden", `${what} every agent, and your access reaches only some.`);
}
