import { describe, expect, it } from "vitest";
import { assign } from "../../src/core/decide/split/split.ts";
import { fakeModel } from "../support/models.ts";
import { freePort } from "../support/port.ts";
import { testServer } from "../support/server.ts";
import { python } from "./python.ts";

async function withRollout() {
  const server = await testServer({ tokens: [{ name: "agent", role: "operator", token: "secret" }] });
  return { server, rollout: await server.start("v2", { policy: { steps: [50] } }) };
}

describe("the Python client", () => {
  it("assigns as the server does, and goes back to the baseline when its split is five minutes old", async () => {
    const { server } = await withRollout();
    const script = `
assert gate.ready()
fresh = [gate.assign(subject).variant for subject in subjects]
gate.close()
later = time.time() + 301
time.time = lambda: later
print(json.dumps([fresh, sorted({gate.assign(subject).variant for subject in subjects})]))`;
    const [fresh, stale] = await python(script, server.url).output();
    const split = await server.split();
    expect(fresh).toEqual(fresh.map((_, index) => assign(split, `利用者-${index}`).variant));
    expect(stale).toEqual(["v1"]);
  });

  it("keeps the newer of two splits whose answers cross", async () => {
    const { server } = await withRollout();
    const script = `
assert gate.ready()
old, call = gate._split, gate._call
def overtaken(path, *rest):
    if path != "/split?knows=audience": return call(path, *rest)
    gate._split = {**old, "revision": old["revision"] + 1, "canary": None}
    return old
gate._call = overtaken
gate._fetch_split("", 1)
print(json.dumps(sorted({gate.assign(subject).variant for subject in subjects})))`;
    expect(await python(script, server.url).output()).toEqual(["v1"]);
  });

  it("reports until a bad canary is aborted, and follows the abort", async () => {
    const { server, rollout } = await withRollout();
    const script = `
gate.ready()
for index in range(1200):
    variant = gate.assign(index).variant
    gate.report(index, variant, subject=index, errors=[KeyError("order")] if index == 0 else None)
    gate.score(index, index % 2 + (1 if variant == "v2" else 3))
assert gate.flush()
gate.score("bad", float("nan"))
assert not gate.flush()
assert gate.flush()
while any(gate.assign(subject).arm == "canary" for subject in subjects):
    time.sleep(0.01)
print(json.dumps(errors))`;
    expect(await python(script, server.url).output()).toEqual([
      expect.stringContaining("score: must be a number"),
    ]);
    expect(await server.rollout(rollout)).toMatchObject({
      phase: "aborted",
      reason: { code: "score-drop" },
    });
  });

  it("keeps working in a forked worker, and flushes when the interpreter exits", async () => {
    const { server, rollout } = await withRollout();
    const script = `
import warnings; warnings.simplefilter("ignore")
gate.ready()
child = os.fork()
gate.score("parent" if child else "child", 4, variant="v2")
if child:
    os.waitpid(child, 0)
    import multiprocessing
    worker = multiprocessing.get_context("fork").Process(target=lambda: gate.score("worker", 4, variant="v2"))
    worker.start()
    worker.join()
print(json.dumps(errors))`;
    expect(await python(script, server.url).output()).toEqual([]);
    expect((await server.rollout(rollout)).window.canary.interactions).toBe(3);
  });

  it("reports metrics, booleans and reasoning, and a NaN as a lost value", async () => {
    const { server } = await withRollout();
    const script = `
class NumpyTrue:
    def tolist(self): return True
    def __float__(self): return 1.0
gate.report("one", "v2", latency_ms=float("nan"), tokens=900, cost=0.02, metrics={"cited": True})
gate.score("one", NumpyTrue(), reasoning="It is right.", url="https://traces.example/one")
gate.score("one", 0.25, metric="toxicity")
print(json.dumps([gate.flush(), errors]))`;
    expect(await python(script, server.url).output()).toEqual([true, []]);
    const { scores, metrics } = await server.get(`${server.base}/interactions/one`);
    expect(scores).toMatchObject([
      { score: 4, reasoning: "It is right.", url: "https://traces.example/one" },
    ]);
    expect(Object.fromEntries(metrics.map(({ name, value }) => [name, value]))).toEqual({
      latencyMs: null,
      tokens: 900,
      cost: 0.02,
      cited: 1,
      toxicity: 0.25,
    });
  });

  it("sends the transcripts that will be judged, cutting a huge one", async () => {
    const server = await testServer({ judge: { panel: [(await fakeModel("openai")).config] } });
    const rollout = await server.start("v2");
    const script = `
gate.ready()
gate.report("huge", "v2", transcript=[{"role": "user", "content": "x" * 3_000_000}, {"role": "assistant", "content": "reply=poor"}])
print(json.dumps([gate.flush(), errors, sum(gate._wants(index, "v1", None) for index in range(1000))]))`;
    expect(await python(script, server.url).output()).toEqual([true, [], expect.closeTo(167, -2)]);
    await server.until(rollout, { window: { canary: { mean: 1 } } });
  });

  it("serves the fallback, and raises nothing, with no server", async () => {
    const script = `
gate.report("a", "v0")
print(json.dumps([gate.ready(1), gate.assign("a").variant, gate.close(0.05)]))`;
    expect(await python(script, `http://127.0.0.1:${await freePort()}`).output()).toEqual([
      false,
      "v0",
      false,
    ]);
  });
});
