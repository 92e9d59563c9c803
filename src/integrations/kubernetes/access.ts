import { readFile } from "node:fs/promises";
import type { RequestOptions } from "node:https";
import { Agent } from "node:https";
import { isIPv6 } from "node:net";
import { type ConnectionOptions, createSecureContext } from "node:tls";
import type { KubeConfig } from "@kubernetes/client-node";
import { LRUCache } from "lru-cache";
import { messageOf, Refusal } from "../../core/refusal.ts";
import { MINUTE } from "../../core/time/duration.ts";

const ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount";
const KEPT_ALIVE = { keepAlive: true, maxFreeSockets: 32 };

/** Where the API server is, and how to be let in. */
export interface ClusterAccess {
  server: string;
  /** The credentials and the connections for a request. */
  options(): Promise<RequestOptions>;
}

/** Never the user's own default context: a controller must not take over whichever cluster that happens to be. */
export async function loadAccess(kubeconfig: string | undefined): Promise<ClusterAccess> {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port = "443" } = process.env;
  if (!kubeconfig && !host)
    throw new Refusal(
      "invalid",
      "kubernetes: this is not a pod, so set kubernetes.kubeconfig or KUBECONFIG.",
    );
  try {
    if (!kubeconfig) return await accessOfPod(`https://${isIPv6(host ?? "") ? `[${host}]` : host}:${port}`);
    // The library takes 60 MB, so a pod, which has no kubeconfig to read, does without it.
    const config = new (await import("@kubernetes/client-node")).KubeConfig();
    config.loadFromFile(kubeconfig);
    return accessOfKubeconfig(config);
  } catch (error) {
    // A parser's later lines quote the file, which holds credentials.
    throw new Refusal("invalid", `Cannot read ${kubeconfig ?? ACCOUNT}: ${messageOf(error).split("\n")[0]}`);
  }
}

async function accessOfPod(server: string): Promise<ClusterAccess> {
  const agent = new Agent(KEPT_ALIVE);
  const read = async (): Promise<RequestOptions & ConnectionOptions> => ({
    agent,
    secureContext: createSecureContext({ ca: await readFile(`${ACCOUNT}/ca.crt`) }),
    headers: { authorization: `Bearer ${(await readFile(`${ACCOUNT}/token`, "utf8")).trim()}` },
  });
  // The kubelet replaces both files before they expire.
  const recent = new LRUCache<string, RequestOptions>({ max: 1, ttl: MINUTE, fetchMethod: read });
  const options = (): Promise<RequestOptions> => recent.forceFetch(ACCOUNT);
  await options();
  return { server, options };
}

export function accessOfKubeconfig(config: KubeConfig): ClusterAccess {
  const { server = "", proxyUrl } = config.getCurrentCluster() ?? {};
  // The library makes a new agent, and so a new TLS handshake, for every request.
  const keptAlive = server.startsWith("https:") && !proxyUrl ? { agent: new Agent(KEPT_ALIVE) } : {};
  return {
    server: server.replace(/\/$/, ""),
    async options(): Promise<RequestOptions> {
      const options: RequestOptions = { headers: {} };
      await config.applyToHTTPSOptions(options);
      return { ...options, ...keptAlive };
    },
  };
}
