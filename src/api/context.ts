import type { IncomingMessage, Server, ServerResponse } from "node:http";
import type { FastifyBaseLogger, FastifyInstance } from "fastify";
import type { ZodTypeProvider } from "fastify-type-provider-zod";
import type { Rollout } from "../core/decide/rollout/rollout.ts";
import type { AutofixSharing } from "../core/fix/sharing.ts";
import type { SteadyClock } from "../core/time/clock.ts";
import type { SplitWatch } from "../engine/controller/split-watch.ts";
import type { JobHandler } from "../engine/jobs/outcome.ts";
import { getTicketRecord, type TicketRecord } from "../engine/ticket-records.ts";
import type { BackgroundWork } from "../integrations/background-work.ts";
import type { ConfigCheck } from "../integrations/config-check.ts";
import type { HttpEndpoint } from "../integrations/endpoint.ts";
import type { LangfuseIntegration } from "../integrations/langfuse/index.ts";
import type { LinearIntegration } from "../integrations/linear/index.ts";
import type { Listener } from "../integrations/listener.ts";
import type { OidcConfig } from "../integrations/oidc/config.ts";
import type { ServerParts } from "../integrations/server-parts.ts";
import type { JudgeConfig } from "../judge/config.ts";
import { agentNames } from "../store/agents.ts";
import { getRollout } from "../store/rollouts.ts";
import type { Db } from "../store/schema.ts";
import type { Store } from "../store/store.ts";
import type { TriageConfig } from "../triage/config.ts";
import type { CasesConfig } from "../triage/keep-cases.ts";
import type { Directory } from "./access.ts";
import { type Permission, type Principal, requireAgent } from "./access.ts";
import type { AuditLog } from "./audit-log.ts";
import type { Metrics } from "./metrics/metrics.ts";

declare module "fastify" {
  interface FastifyContextConfig {
    /** What a caller must be allowed to do. A route that does not say is for operators. */
    permission?: Permission | "public" | "signed";
    /** In place of plain `JSON.parse`. */
    parseBody?(json: string): unknown;
    /** Where to send a browser that opens this route as a link. */
    pageForPeople?(request: FastifyRequest): string;
  }
  interface FastifyRequest {
    principal: Principal;
  }
}

export type App = FastifyInstance<
  Server,
  IncomingMessage,
  ServerResponse,
  FastifyBaseLogger,
  ZodTypeProvider
>;

/** What a config's integrations, its judge and its triage add to the server. */
export interface Wiring {
  checks: ConfigCheck[];
  listeners: Listener[];
  work: BackgroundWork[];
  endpoints: HttpEndpoint[];
  readTicketStates: LinearIntegration["readTicketStates"];
  sourceStatuses: LangfuseIntegration["sourceStatuses"];
}

/** What a reload replaces. A route asks for it at each request, and keeps none of it. */
export interface Settings extends Wiring {
  /** Null when nobody has to sign in. */
  directory: Directory | null;
  oidc: OidcConfig | undefined;
  jobHandlers: JobHandler[];
  judge: JudgeConfig | undefined;
  triage: TriageConfig;
  cases: CasesConfig;
  autofix: AutofixSharing;
}

/** What the routes work with. */
export interface Services extends ServerParts {
  clock: SteadyClock;
  splits: SplitWatch;
  metrics: Metrics;
  audit: AuditLog;
  settings(): Settings;
  isStopping(): boolean;
}

/** The agents that a narrowed token reaches, or undefined for one that reaches all. */
export async function visibleAgents(db: Db, { reaches }: Principal): Promise<string[] | undefined> {
  return reaches ? (await agentNames(db)).filter((name) => reaches(name)) : undefined;
}

/** The rollout that a request names, if the caller may reach its agent. */
export async function reachableRollout(
  store: Store,
  { params, principal }: { params: { id: string }; principal: Principal },
): Promise<Rollout> {
  const rollout = await store.read((db) => getRollout(db, params.id));
  requireAgent(principal, rollout.agent);
  return rollout;
}

/** The ticket that a request names, if the caller may reach its agent. */
export async function reachableTicket(
  parts: ServerParts,
  { params, principal }: { params: { ticket: string }; principal: Principal },
): Promise<TicketRecord> {
  const record = await parts.store.read((db) => getTicketRecord(db, params.ticket, parts));
  requireAgent(principal, record.agent);
  return record;
}
