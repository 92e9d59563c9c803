import type { IncomingMessage, Server, ServerResponse } from "node:http";
import type { FastifyBaseLogger, FastifyInstance } from "fastify";
import type { ZodTypeProvider } from "fastify-type-provider-zod";
import type { Controller } from "../controller/controller.ts";
import type { SplitWatch } from "../controller/split-watch.ts";
import type { Intake } from "../evidence/intake.ts";
import { agentNames } from "../store/agents.ts";
import type { Db } from "../store/schema.ts";
import type { Store } from "../store/store.ts";
import type { Clock } from "../time/clock.ts";
import type { Permission, Principal } from "./access.ts";
import type { Metrics } from "./metrics.ts";

declare module "fastify" {
  interface FastifyContextConfig {
    /** What a caller must be allowed to do. A route that does not say is for operators. */
    permission?: Permission | "public";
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

/** What the routes work with. */
export interface Services {
  store: Store;
  clock: Clock;
  controller: Controller;
  intake: Intake;
  splits: SplitWatch;
  metrics: Metrics;
  /** The kinds of job that this config has a handler for. */
  jobKinds: string[];
  isStopping(): boolean;
}

/** The agents that a narrowed token reaches, or undefined for one that reaches all. */
export async function visibleAgents(db: Db, { reaches }: Principal): Promise<string[] | undefined> {
  return reaches ? (await agentNames(db)).filter((name) => reaches(name)) : undefined;
}
