import { z } from "zod";
import { section } from "../../core/parsing/issues.ts";

export const kubernetesConfig = section({
  /** Empty means the whole cluster. */
  namespaces: z.array(z.string().regex(/^[a-z0-9-]{1,63}$/, "must be a namespace's name")).default([]),
  kubeconfig: z.string().min(1).optional(),
});

export type KubernetesConfig = z.output<typeof kubernetesConfig>;
