import { readFileSync } from "node:fs";
import { createServer, request } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { connect } from "node:net";
import { expect, it } from "vitest";
import { selfSigned } from "../support/certificates.ts";
import { cli } from "../support/cli.ts";
import { scratchFile } from "../support/files.ts";
import { fakeGithub } from "../support/github.ts";
import { listen } from "../support/http.ts";
import { fakeModel } from "../support/models.ts";
import { fakeSlack } from "../support/slack.ts";

/** A forward proxy for which every host is this machine. So a name under `.test` can be reached only through it. */
async function forwardProxy() {
  const hosts = new Set();
  const proxy = createServer((incoming, response) => {
    const { hostname, port, pathname, search } = new URL(incoming.url);
    hosts.add(hostname);
    const { method, headers } = incoming;
    const forwarded = request({
      host: "127.0.0.1",
      port,
      path: pathname + search,
      method,
      headers,
      agent: false,
    });
    incoming
      .pipe(forwarded)
      .on("error", () => response.destroy())
      .on("response", (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers)));
  });
  proxy.on("connect", ({ url }, client) => {
    const [host, port] = url.split(":");
    hosts.add(`tunnel to ${host}`);
    const upstream = connect(Number(port), "127.0.0.1", () => {
      client.write("HTTP/1.1 200 OK\r\n\r\n");
      client.pipe(upstream).pipe(client);
    });
    upstream.on("error", () => client.destroy());
    client.on("error", () => upstream.destroy());
  });
  return { url: `http://127.0.0.1:${await listen(proxy)}`, hosts };
}

const check = (config, env) => {
  const unset = Object.fromEntries(
    ["http_proxy", "https_proxy", "no_proxy", "NO_PROXY"].map((name) => [name, undefined]),
  );
  return cli(["check", "--config", scratchFile("config.yaml", JSON.stringify(config))], {
    env: { ...unset, ...env },
  });
};

it("every SDK goes through the proxy, with TLS from a private CA, and loopback does not", async () => {
  const [proxy, local, github, model] = [
    await forwardProxy(),
    await fakeSlack(),
    await fakeGithub(),
    await fakeModel("anthropic"),
  ];
  const { key, cert } = selfSigned("DNS:chat.test");
  const port = await listen(
    createTlsServer({ key: readFileSync(key), cert: readFileSync(cert) }, (_, response) =>
      response.end("ok"),
    ),
  );
  const named = (url, host) => url.replace("127.0.0.1", host);
  const config = {
    chat: [local.config, { kind: "slack", url: `https://chat.test:${port}/hook` }],
    github: { ...github.configFor(), apiUrl: named(github.configFor().apiUrl, "github.test") },
    judge: { panel: [{ ...model.config, baseUrl: named(model.config.baseUrl, "model.test") }] },
  };
  const { code, stdout, stderr } = await check(config, {
    HTTP_PROXY: proxy.url,
    HTTPS_PROXY: proxy.url.replace("http://", ""),
    NODE_EXTRA_CA_CERTS: cert,
  });
  expect([code, stderr], stdout).toEqual([0, ""]);
  expect([...proxy.hosts].sort()).toEqual(["github.test", "model.test", "tunnel to chat.test"]);
});

it("a host in NO_PROXY is reached directly", async () => {
  const proxy = await forwardProxy();
  // It is on loopback too, but not one of the names that are never proxied.
  const chat = createServer((_, response) => response.end("ok"));
  const config = {
    chat: [{ kind: "slack", url: `http://127.0.0.2:${await listen(chat, 0, "127.0.0.2")}/hook` }],
  };
  const { code } = await check(config, { HTTP_PROXY: proxy.url, NO_PROXY: "example.com, 127.0.0.2" });
  expect([code, proxy.hosts.size]).toEqual([0, 0]);
});

it("a proxy that is not a URL is refused by name, without its password", async () => {
  const { code, stderr } = await check({}, { HTTPS_PROXY: "http://jo:hunter#2@127.0.0.1:3128" });
  expect([code, stderr]).toEqual([2, expect.stringMatching(/^HTTPS_PROXY is not a URL/)]);
  expect(stderr).not.toContain("hunter");
});
