import { z } from "zod";
import type { Wiring } from "../api/context.ts";
import type { Driver } from "../core/decide/rollout/driver.ts";
import { section } from "../core/parsing/issues.ts";
import { clientTarget } from "../engine/controller/target.ts";
import { chatConfig } from "../integrations/chat/config.ts";
import { chatIntegration } from "../integrations/chat/index.ts";
import { githubConfig } from "../integrations/github/config.ts";
import { githubIntegration } from "../integrations/github/index.ts";
import type { DriverIntegration, Integration } from "../integrations/integration.ts";
import { kubernetesConfig } from "../integrations/kubernetes/config.ts";
import { clusterDrivers } from "../integrations/kubernetes/index.ts";
import { langfuseConfig } from "../integrations/langfuse/config.ts";
import { langfuseIntegration } from "../integrations/langfuse/index.ts";
import { linearConfig } from "../integrations/linear/config.ts";
import { linearIntegration } from "../integrations/linear/index.ts";
import { oidcConfig } from "../integrations/oidc/config.ts";
import { oidcIntegration } from "../integrations/oidc/index.ts";
import { opentelemetryConfig } from "../integrations/opentelemetry/config.ts";
import { opentelemetryIntegration } from "../integrations/opentelemetry/index.ts";
import { prometheusIntegration } from "../integrations/prometheus/index.ts";
import { judgeConfig } from "../judge/config.ts";
import { judgeChecks, judgeWork } from "../judge/index.ts";
import { triageConfig } from "../triage/config.ts";
import { triageWork } from "../triage/index.ts";
import { casesConfig, createCaseKeeper } from "../triage/keep-cases.ts";

// The one place where an integration or a driver is wired in: its section of the config, and its line in a list.

export const integrationSections = {
  linear: linearConfig.optional(),
  chat: chatConfig.default([]),
  github: githubConfig.optional(),
  judge: judgeConfig.optional(),
  sources: section({
    opentelemetry: opentelemetryConfig.optional(),
    langfuse: z.array(langfuseConfig).default([]),
  }).prefault({}),
  triage: triageConfig.prefault({}),
  cases: casesConfig.prefault({}),
  oidc: oidcConfig.optional(),
  kubernetes: kubernetesConfig.optional(),
};

type Sections = z.output<z.ZodObject<typeof integrationSections>>;

export type Drivers = Record<Driver["kind"], DriverIntegration>;

export function createDrivers(config: Sections): Drivers {
  return {
    clients: { target: clientTarget },
    ...clusterDrivers(config.kubernetes),
  };
}

export function createWiring(config: Sections): Wiring {
  const linear = linearIntegration(config.linear, config.triage);
  const langfuse = langfuseIntegration(config.sources.langfuse);
  const chat = chatIntegration(config.chat, { filesTickets: linear.tracker !== null });
  // `scoregate check` prints them in this order.
  const integrations: Integration[] = [
    linear,
    prometheusIntegration(config.triage.prometheus),
    { checks: judgeChecks(config.judge) },
    opentelemetryIntegration(config.sources.opentelemetry),
    langfuse,
    chat,
    githubIntegration(config.github),
    oidcIntegration(config.oidc),
  ];
  const cases = createCaseKeeper(config.cases);
  const triage = triageWork({ config: config.triage, tracker: linear.tracker, chat, cases });
  return {
    checks: integrations.flatMap(({ checks = [] }) => checks),
    listeners: [...integrations.flatMap(({ listener }) => listener ?? []), cases],
    work: [...integrations.flatMap(({ work }) => work ?? []), judgeWork(config.judge), triage, cases],
    endpoints: integrations.flatMap(({ endpoints = [] }) => endpoints),
    readTicketStates: linear.readTicketStates,
    sourceStatuses: langfuse.sourceStatuses,
  };
}
