import { generateKeyPairSync } from "node:crypto";
import { readFileSync } from "node:fs";
import { createServer, request } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { text } from "node:stream/consumers";
import Provider from "oidc-provider";
import { selfSigned } from "./certificates.ts";
import { listen } from "./http.ts";

/** A real OpenID Connect provider, whose `people` are claims by login. Its own page asks only for a login. */
export async function identityProvider(publicUrl, people, settings = {}) {
  const server = createServer();
  // Another site than Scoregate's, so that the browser applies its rules for cookies across sites.
  const issuer = `http://localhost:${await listen(server)}`;
  const client = { client_id: "scoregate", client_secret: "client-secret" };
  const provider = new Provider(issuer, {
    clients: [
      {
        ...client,
        redirect_uris: [`${publicUrl}/v1/session/oidc/callback`],
        token_endpoint_auth_method: settings.clientAuthMethods?.[0] ?? "client_secret_post",
      },
    ],
    ...settings,
    claims: { profile: ["name", "groups", "realm_access"], email: ["email", "email_verified"] },
    features: { devInteractions: { enabled: false } },
    cookies: { keys: ["cookie-key"] },
    jwks: {
      keys: [generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" })],
    },
    ttl: { AccessToken: 600, Grant: 600, IdToken: 600, Interaction: 600, Session: 600 },
    findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, ...people[sub] }) }),
  });
  const handle = provider.callback();
  server.on("request", async (incoming, response) => {
    if (!incoming.url.startsWith("/interaction/")) return handle(incoming, response);
    if (incoming.method === "GET")
      return response
        .setHeader("content-type", "text/html")
        .end('<form method="post"><label>Login <input name="login"></label></form>');
    const accountId = new URLSearchParams(await text(incoming)).get("login");
    const grant = new provider.Grant({ accountId, clientId: client.client_id });
    grant.addOIDCScope("openid profile email");
    await provider.interactionFinished(incoming, response, {
      login: { accountId },
      consent: { grantId: await grant.save() },
    });
  });
  return { issuer, clientId: client.client_id, clientSecret: client.client_secret };
}

/** Ends TLS in front of some replicas, takes them in turn and, as many proxies do, passes on neither the scheme nor the host. */
export async function tlsProxy(port, targetPorts) {
  let requests = 0;
  const { key, cert } = selfSigned("IP:127.0.0.1");
  const proxy = createTlsServer(
    { key: readFileSync(key), cert: readFileSync(cert) },
    (incoming, response) => {
      const targetPort = targetPorts[requests++ % targetPorts.length];
      const headers = { ...incoming.headers, host: `127.0.0.1:${targetPort}` };
      const forwarded = request({
        host: "127.0.0.1",
        port: targetPort,
        method: incoming.method,
        path: incoming.url,
        headers,
      });
      forwarded.on("response", (answer) =>
        answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
      );
      forwarded.on("error", () => response.writeHead(502).end());
      incoming.pipe(forwarded);
    },
  );
  await listen(proxy, port);
}
