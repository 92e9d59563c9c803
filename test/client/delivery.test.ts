import { describe, expect, it, onTestFinished } from "vitest";
import { createClient } from "../../src/client/index.ts";
import { HOUR, toIso } from "../../src/core/time/duration.ts";
import { testClock } from "../support/clock.ts";
import { localServer } from "../support/http.ts";
import { fakeModel } from "../support/models.ts";
import { testServer } from "../support/server.ts";
import { python } from "./python.ts";

/** Each reports the replies, flushes, and returns what the flush said. */
const CLIENTS = {
  async TypeScript(url, count, { messageLength = 10, transcriptLength = 0 } = {}) {
    const client = openClient(url);
    await client.ready();
    for (let index = 0; index < count; index++) {
      client.report({
        id: `i${index}`,
        variant: "v2",
        errors: [{ message: "x".repeat(messageLength) }],
        transcript: [{ role: "user", content: "x".repeat(transcriptLength) }],
      });
    }
    return client.flush(20_000);
  },
  Python(url, count, { messageLength = 10, transcriptLength = 0 } = {}) {
    const script = `
gate.ready()
for index in range(${count}):
    gate.report(f"i{index}", "v2", errors=["x" * ${messageLength}], transcript=[{"role": "user", "content": "x" * ${transcriptLength}}])
print(json.dumps(gate.flush(20)))`;
    return python(script, url).output();
  },
};

function openClient(url) {
  const client = createClient({ url, agent: "support", fallback: { id: "v1" }, onError() {} });
  onTestFinished(() => client.close(0));
  return client;
}

/** Passes requests on to the server, but gives `refusal` to a body over the limit. It holds no request open. */
function proxyTo(server, limit, refusal = { status: 413, body: "<h1>Request Entity Too Large</h1>" }) {
  const polls = [];
  const listening = localServer(async ({ method, url }, body) => {
    if (body.length > limit) return refusal;
    if (method === "GET") polls.push(performance.now());
    const answer = await server.call(method, url.replace(/\?.*/, ""), body || undefined);
    return { status: answer.status, body: answer.body };
  });
  return listening.then(({ url }) => ({ url, polls }));
}

/** A rollout that no error aborts, so that every reply stays in its cohort. */
async function withRollout(settings, surroundings) {
  const server = await testServer(settings, surroundings);
  const rollout = await server.start("v2", { policy: { errors: { minSubjects: 10_000 } } });
  const cohort = async () => (await server.get(`/v1/rollouts/${rollout.id}/cohort?limit=1000`)).items;
  return { server, rollout, cohort };
}

const withPanel = async () => withRollout({ judge: { panel: [(await fakeModel("openai")).config] } });

describe.each(Object.entries(CLIENTS))("the %s client", (_, report) => {
  it.each([
    ["answers 413", undefined],
    ["cuts the connection", "drop"],
  ])("delivers everything through a proxy that %s on a large body", async (_, refusal) => {
    const { server, cohort } = await withRollout();
    const { url } = await proxyTo(server, 200_000, refusal);
    expect(await report(url, 400, { messageLength: 3000 })).toBe(true);
    expect(await cohort()).toHaveLength(400);
  });

  it("keeps a reply whose transcript alone is too large for the proxy, and says that something was lost", async () => {
    const { server, cohort } = await withPanel();
    const { url } = await proxyTo(server, 20_000);
    expect(await report(url, 3, { transcriptLength: 30_000 })).toBe(false);
    expect(await cohort()).toHaveLength(3);
  });

  it("does not say that a flush went well when nothing got through", async () => {
    const { url } = await proxyTo((await withRollout()).server, 0);
    expect(await report(url, 5)).toBe(false);
  });

  it("has its replies counted in the open step, although its clock is two hours behind", async () => {
    const clock = testClock(toIso(Date.now() + 2 * HOUR));
    const { server, cohort } = await withRollout({}, { clock });
    expect(await report(server.url, 20)).toBe(true);
    expect(await cohort()).toHaveLength(20);
  });
});

describe("when a proxy answers long polls at once", () => {
  it.each([
    ["TypeScript", (url) => openClient(url)],
    ["Python", (url) => python("time.sleep(30)", url)],
  ])("the %s client waits between them", async (_, start) => {
    const { url, polls } = await proxyTo((await withRollout()).server, Infinity);
    start(url);
    await expect.poll(() => polls.length).toBeGreaterThanOrEqual(4);
    expect(polls[3] - polls[0]).toBeGreaterThan(1000);
  });
});

describe("a transcript that JSON cannot hold", () => {
  const judgedPoor = { errors: [{ message: "boom" }], score: 1 };
  const unjudged = { errors: [{ message: "boom" }], score: null };

  it("is read by the TypeScript client where it can be, and never costs the reply", async () => {
    const { server, cohort } = await withPanel();
    const client = openClient(server.url);
    await client.ready();
    const reply = { role: "assistant", content: "reply=poor", usage: { tokens: 12n }, tags: new Set(["a"]) };
    reply.itself = reply;
    client.report({ id: 1n, variant: "v2", errors: ["boom"], transcript: [reply] });
    expect(await client.flush()).toBe(true);

    const unreadable = {
      toJSON() {
        throw new Error("closed");
      },
    };
    client.report({ id: "2", variant: "v2", errors: ["boom"], transcript: [unreadable] });
    expect(await client.flush()).toBe(false);
    await expect.poll(cohort).toMatchObject([unjudged, judgedPoor]);
  });

  it("is read by the Python client where it can be, and never costs the reply", async () => {
    const { server, cohort } = await withPanel();
    const script = `
import dataclasses, enum
class Role(enum.Enum):
    ASSISTANT = "assistant"
class Dumps:
    def model_dump(self): return {"role": Role.ASSISTANT, "content": "reply=poor", "logprob": float("-inf"), (1, 2): b"raw"}
@dataclasses.dataclass
class Data:
    role: str = "assistant"
    content: str = "reply=poor"
class Plain:
    def __init__(self): self.role, self.content, self.itself = "assistant", "reply=poor", self
class Unreadable:
    def model_dump(self): raise RuntimeError("closed")
gate.ready()
flushed = []
for index, message in enumerate([Dumps(), Data(), Plain(), Unreadable()]):
    gate.report(index, "v2", errors=["boom"], transcript=[message])
    flushed.append(gate.flush())
print(json.dumps(flushed))`;
    expect(await python(script, server.url).output()).toEqual([true, true, true, false]);
    await expect.poll(cohort).toMatchObject([unjudged, judgedPoor, judgedPoor, judgedPoor]);
  });
});

it("the Python client reports each error of a TaskGroup, with the frames of its cause", async () => {
  const server = await testServer();
  await server.start("v2");
  const script = `
import asyncio
def look_up(): return {}["price"]
async def tool():
    try: look_up()
    except KeyError as error: raise RuntimeError("tool failed") from error
async def model(): raise TimeoutError("no answer")
async def serve():
    async with asyncio.TaskGroup() as group: group.create_task(tool()), group.create_task(model())
gate.ready()
try: asyncio.run(serve())
except Exception as error: gate.report("0", "v2", errors=[error])
print(json.dumps(gate.flush()))`;
  expect(await python(script, server.url).output()).toBe(true);
  const { errors } = await server.get(`${server.base}/interactions/0`);
  expect(errors.map(({ type }) => type).sort()).toEqual(["RuntimeError", "TimeoutError"]);
  expect(errors.find(({ type }) => type === "RuntimeError").stack).toMatch(/in look_up\nThe above exception/);
});

describe("an error's cause, and a transcript that is mostly pictures,", () => {
  const judgingServer = async () => {
    const server = await testServer({ judge: { panel: [(await fakeModel("openai")).config] } });
    await server.start("v2");
    return server;
  };
  const expectBothRead = async (server) => {
    await server.delivered();
    const errorOf = async (id) => (await server.get(`${server.base}/interactions/${id}`)).errors[0];
    const [first, second] = [await errorOf(0), await errorOf(1)];
    expect(first.message).toBe("fetch failed\nCaused by: connect ECONNREFUSED 10.0.0.1:443");
    expect(first.cluster).not.toEqual(second.cluster);
    expect((await server.get(`${server.base}/transcripts/0`)).messages).toHaveLength(40);
  };

  it("reach the server from the TypeScript client", async () => {
    const server = await judgingServer();
    const client = openClient(server.url);
    await client.ready();
    const picture = {
      type: "image_url",
      image_url: { url: `data:image/png;base64,${"iVBOR0".repeat(5000)}` },
    };
    const transcript = Array(40).fill({ role: "user", content: [picture] });
    for (const [id, cause] of ["connect ECONNREFUSED 10.0.0.1:443", "certificate has expired"].entries())
      client.report({
        id: String(id),
        variant: "v2",
        errors: [new TypeError("fetch failed", { cause: new Error(cause) })],
        transcript,
      });
    await client.close();
    await expectBothRead(server);
  });

  it("reach the server from the Python client", async () => {
    const server = await judgingServer();
    const script = `
gate.ready()
picture = {"type": "image_url", "image_url": {"url": "data:image/png;base64," + "iVBOR0" * 5000}}
for index, cause in enumerate(["connect ECONNREFUSED 10.0.0.1:443", "certificate has expired"]):
    try:
        raise RuntimeError("fetch failed") from OSError(cause)
    except RuntimeError as error:
        gate.report(index, "v2", errors=[error], transcript=[{"role": "user", "content": [picture]}] * 40)
print(json.dumps(gate.flush()))`;
    expect(await python(script, server.url).output()).toBe(true);
    await expectBothRead(server);
  });
});
