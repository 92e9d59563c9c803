import { z } from "zod";
import { section } from "../../core/parsing/issues.ts";

export const CONTROLLERS = ["agent-rollout", "argo", "flagger"] as const;
export type ClusterDriver = (typeof CONTROLLERS)[number];

export const kubernetesConfig = section({
  /** Empty means the whole cluster. */
  namespaces: z.array(z.string().regex(/^[a-z0-9-]{1,63}$/, "must be a namespace's name")).default([]),
  /** Whose resources to look after. Each needs rights of its own. */
  controllers: z.array(z.enum(CONTROLLERS)).min(1).default(["agent-rollout"]),
  kubeconfig: z.string().min(1).optional(),
});

export type KubernetesConfig = z.output<typeof kubernetesConfig>;
