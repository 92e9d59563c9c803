import { KubeConfig } from "@kubernetes/client-node";
import { messageOf, Refusal } from "../../../core/refusal.ts";
import { SECOND } from "../../../core/time/duration.ts";
import { accessOfKubeconfig, type ClusterAccess } from "../../../integrations/kubernetes/access.ts";
import { createApi, type KubeApi } from "../../../integrations/kubernetes/api.ts";
import type { ClusterFields } from "../../manifest/fields.ts";
import { StartFailure } from "../../running/start-failure.ts";

/** Admission webhooks can take this long. */
export const API_TIMEOUT_MS = 30 * SECOND;
/** Where the library finds no kubeconfig, it makes up a context of this name, for a port of this machine. */
const MADE_UP_CONTEXT = "loaded-context";

/** The base's namespace, as the caller's own kubeconfig reaches it. */
export interface BaseCluster extends ClusterFields {
  context: string;
  access: ClusterAccess;
  api: KubeApi;
}

export function loadCluster(fields: ClusterFields): BaseCluster {
  const config = new KubeConfig();
  try {
    config.loadFromDefault();
  } catch (error) {
    // A parser's later lines quote the file, which holds credentials.
    throw new Refusal("invalid", `Cannot read your kubeconfig: ${messageOf(error).split("\n")[0]}`);
  }
  const { context = config.getCurrentContext() } = fields;
  if (!context || config.getCurrentContext() === MADE_UP_CONTEXT)
    throw new Refusal(
      "invalid",
      "A manifest with a cluster needs a kubeconfig with a context. Set KUBECONFIG.",
    );
  config.setCurrentContext(context);
  if (!config.getCurrentCluster()) throw new Refusal("invalid", `Your kubeconfig has no context ${context}.`);
  const access = accessOfKubeconfig(config);
  return { ...fields, context, access, api: createApi(access, API_TIMEOUT_MS) };
}

/** Waits for a call to the API server. `what` begins the message of its failure, as in "Reading the Secret db". */
export function orFail<Answer>(what: string, call: Promise<Answer>): Promise<Answer> {
  return call.catch((error: unknown) => {
    throw new StartFailure(`${what} failed: ${messageOf(error).replace(/\.$/, "")}.`);
  });
}
