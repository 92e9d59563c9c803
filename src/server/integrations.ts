import { z } from "zod";
import { section } from "../core/input/issues.ts";
import { linksOf } from "../core/rollout/links.ts";
import type { FollowUp } from "../engine/controller/save.ts";
import { chatConfig } from "../integrations/chat/config.ts";
import { chatIntegration } from "../integrations/chat/index.ts";
import { githubConfig } from "../integrations/github/config.ts";
import { githubIntegration } from "../integrations/github/index.ts";
import type { Integration } from "../integrations/integration.ts";
import { kubernetesConfig } from "../integrations/kubernetes/config.ts";
import { kubernetesIntegration } from "../integrations/kubernetes/index.ts";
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
import { judgeIntegration } from "../judge/index.ts";
import { triageConfig } from "../triage/config.ts";
import { triageIntegration } from "../triage/index.ts";
import { casesConfig, casesIntegration } from "../triage/keep-cases.ts";

// The one place where an integration is wired in: its section of the config, and its line in the list.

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

/** `scoregate check` prints them in this order. */
export function createIntegrations(config: Sections): Integration[] {
  const linear = linearIntegration(config.linear, config.triage);
  const chat = chatIntegration(config.chat, { filesTickets: linear.tracker !== null });
  const cases = casesIntegration(config.cases);
  return [
    linear,
    triageIntegration({ config: config.triage, tracker: linear.tracker, chat, cases }),
    cases,
    prometheusIntegration(config.triage.prometheus),
    judgeIntegration(config.judge),
    opentelemetryIntegration(config.sources.opentelemetry),
    langfuseIntegration(config.sources.langfuse),
    chat,
    githubIntegration(config.github),
    oidcIntegration(config.oidc),
    kubernetesIntegration(config.kubernetes),
  ];
}

/** Lets each integration add its jobs to a decision's transaction. */
export function notifyIntegrations(integrations: () => Integration[], publicUrl: () => string): FollowUp {
  return async (transaction, decided) => {
    const rolloutUrl = linksOf(publicUrl(), decided.rollout.id).rollout;
    for (const integration of integrations())
      await integration.onDecision?.(transaction, decided, rolloutUrl);
  };
}
