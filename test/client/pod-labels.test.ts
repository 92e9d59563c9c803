import { expect, it } from "vitest";
import { createClient } from "../../src/client/index.ts";
import { localServer } from "../support/http.ts";
import { python } from "./python.ts";

const SPLIT = {
  revision: 1,
  baseline: { id: "a" },
  canary: { id: "b" },
  weight: 10,
  salt: "",
  sampling: { baseline: 0, canary: 1 },
  podLabels: { baseline: "app-primary", canary: "app" },
};
const RECEIPT = { accepted: 2, duplicates: 0, rejected: [] };

it("both clients sample a pod's label at the rate of its arm", async () => {
  const { url } = await localServer(({ method }) => ({ body: method === "GET" ? SPLIT : RECEIPT }));
  const gate = createClient({ url, agent: "support", fallback: { id: "v0" } });
  await gate.ready();
  const answer = (variant) => gate.run({ subject: "ann", variant }, ({ isSampled }) => [isSampled].join());
  expect([await answer("app-primary"), await answer("app")]).toEqual(["false", "true"]);
  await gate.close();

  const script = `
gate.ready()
print(json.dumps([gate.run("ann", [], lambda call: str(call.is_sampled), variant=one) for one in ("app-primary", "app")]))`;
  expect(await python(script, url).output()).toEqual(["False", "True"]);
});
