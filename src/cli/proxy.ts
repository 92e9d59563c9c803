import { Refusal } from "../core/refusal.ts";

const LOOPBACK = "localhost,127.0.0.1,[::1]";

/** The URL in a proxy variable. As for curl, the lower-case name comes first, and the scheme may be left out. */
function proxyUrl(env: NodeJS.ProcessEnv, name: string): string {
  const given = env[name.toLowerCase()] ?? env[name];
  if (!given) return "";
  const url = given.includes("://") ? given : `http://${given}`;
  // The value is not shown, since it can hold a password.
  if (!URL.canParse(url))
    throw new Refusal(
      "invalid",
      `${name} is not a URL. Percent-encode any special character in its password.`,
    );
  return url;
}

/** Makes `fetch`, and so every SDK, follow HTTP_PROXY, HTTPS_PROXY and NO_PROXY. Loopback is never proxied. */
export async function followProxySettings({ env }: NodeJS.Process): Promise<void> {
  const listed = env.no_proxy ?? env.NO_PROXY ?? "";
  if (listed.trim() === "*") return;
  const httpProxy = proxyUrl(env, "HTTP_PROXY");
  const httpsProxy = proxyUrl(env, "HTTPS_PROXY");
  if (!httpProxy && !httpsProxy) return;
  const { EnvHttpProxyAgent, install, setGlobalDispatcher } = await import("undici");
  // Node's own fetch reads its dispatcher from a place that differs between versions.
  install();
  const noProxy = `${LOOPBACK},${listed}`;
  // Many proxies tunnel only to port 443, so plain HTTP is forwarded instead.
  setGlobalDispatcher(new EnvHttpProxyAgent({ httpProxy, httpsProxy, noProxy, proxyTunnel: false }));
}
