import { OFREPProvider } from "@openfeature/ofrep-provider";
import { OpenFeature } from "@openfeature/server-sdk";
import { expect, it, onTestFinished } from "vitest";
import { testServer } from "../support/server.ts";

async function withRollout() {
  const server = await testServer({ tokens: [{ name: "agent", role: "operator", token: "secret" }] });
  return {
    server,
    rollout: await server.start("v2", {
      canary: { id: "v2", config: { model: "new" } },
      policy: { steps: [50] },
    }),
  };
}

it("the official provider gets the server's own assignments, and its default when there is none", async () => {
  const { server } = await withRollout();
  await OpenFeature.setProviderAndWait(
    new OFREPProvider({ baseUrl: server.url, headers: [["x-api-key", "secret"]] }),
  );
  onTestFinished(() => OpenFeature.clearProviders());
  const flags = OpenFeature.getClient();

  for (let user = 0; user < 20; user++) {
    const context = { targetingKey: `user-${user}` };
    const { variant, arm, config, sampleRate } = await server.get(
      `${server.base}/assignment?subject=user-${user}`,
    );
    expect(await flags.getStringDetails("support", "none", context)).toMatchObject({
      value: variant,
      reason: "SPLIT",
      flagMetadata: { arm, sampleRate },
    });
    expect(await flags.getObjectValue("support:config", { model: "default" }, context)).toEqual(
      config ?? { model: "default" },
    );
  }
  expect(await flags.getStringDetails("nobody", "none", { targetingKey: "a" })).toMatchObject({
    value: "none",
    errorCode: "FLAG_NOT_FOUND",
  });
  expect(await flags.getStringDetails("support", "none", {})).toMatchObject({
    value: "none",
    errorCode: "TARGETING_KEY_MISSING",
  });
});

it("the bulk answer is not sent again until it changes", async () => {
  const { server, rollout } = await withRollout();
  const bulk = (headers) =>
    fetch(`${server.url}/ofrep/v1/evaluate/flags`, {
      method: "POST",
      headers: { authorization: "Bearer secret", "content-type": "application/json", ...headers },
      body: JSON.stringify({ context: { targetingKey: "a" } }),
    });
  const known = { "if-none-match": (await bulk()).headers.get("etag") };
  expect((await bulk(known)).status).toBe(304);
  await server.act(rollout, "abort");
  expect((await (await bulk(known)).json()).flags[0]).toMatchObject({
    key: "support",
    value: "v1",
    reason: "STATIC",
  });
});
