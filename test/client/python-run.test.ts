import { describe, expect, it } from "vitest";
import vectors from "../../docs/assignment-vectors.json" with { type: "json" };
import { python } from "./python.ts";
import { outcomeOf, QUESTION, SDK_REPLIES, serverFor, summaryOf } from "./running.ts";

const SHADOW = { steps: ["shadow", 50] };

/** Runs a script that leaves `result`, and gives that with the records that it sent. */
async function runScript(policy, script) {
  const served = await serverFor(policy);
  const whole = `
import asyncio, enum, itertools, threading
question = ${JSON.stringify(QUESTION)}
result = None
assert gate.ready()
${script}
assert gate.close(20)
print(json.dumps([result, errors]))`;
  const [result, errors] = await python(whole, served.url).output();
  return { ...served, result, errors, outcomes: served.records.map(outcomeOf) };
}

describe("run in Python", () => {
  it("returns and raises what the handler does, and reports each ending", async () => {
    const { result, outcomes, records } = await runScript(
      { steps: [50] },
      `
def answer(call):
    call.note(tokens=9, metrics={"cited": True})
    return "It ships."
def words(error=None):
    yield from ["It ", "ships."]
    if error: raise error
def read(handler):
    try: return list(gate.run("ann", question, handler))
    except KeyError: return "raised"
result = [gate.run("ann", question, answer), read(lambda call: {}["no"]), gate.run("ann", question, lambda call: " ")]
result += [read(lambda call: words()), read(lambda call: words(KeyError())), read(lambda call: iter([]))]
result.append(gate.run("ann", question, lambda call: call.signal.wait() and "late", timeout=0))
for word in gate.run("ann", question, lambda call: words()): break`,
    );
    expect(result).toEqual(["It ships.", "raised", " ", ["It ", "ships."], "raised", [], "late"]);
    expect(outcomes).toEqual([
      "It ships.",
      "KeyError",
      "EmptyReply",
      "It ships.",
      "KeyError",
      "EmptyReply",
      "ReplyTimeout",
      null,
    ]);
    expect(records[0]).toMatchObject({
      tokens: 9,
      metrics: { cited: true },
      latencyMs: expect.toSatisfy((ms) => ms >= 10),
    });
  });

  it("calls a handler with no shadow option once for each request", async () => {
    const { result } = await runScript(
      SHADOW,
      `
result = []
async def mail(call): return result.append("async") or "Sent."
async def main():
    for user in range(10):
        gate.run(user, question, lambda call: result.append("sync") or "Sent.")
        await gate.run_async(user, question, mail)
        await asyncio.sleep(0)
asyncio.run(main())`,
    );
    expect(result).toEqual(Array(10).fill(["sync", "async"]).flat());
  });

  it("pairs the user's reply or two dry runs, and counts a shadow that raises, hangs or floods", async () => {
    const { outcomes, server, rollout, errors } = await runScript(
      SHADOW,
      `
def pair(handler, shadow=True, **options):
    history = list(question)
    history.append({"role": "assistant", "content": gate.run("ann", history, handler, shadow=shadow, **options)})
    gate.flush(20)
pair(lambda call: f"{call.variant} of {len(call.messages)}")
pair(lambda call: "mailed", lambda call: f"dry {call.variant} of {len(call.messages)}")
for misbehave, timeout in [(lambda: 1 / 0, 600), (threading.Event().wait, 1), (lambda: itertools.repeat("x" * 99), 600)]:
    pair(lambda call: misbehave() if call.messages and call.is_shadow else "Yes.", timeout=timeout)`,
    );
    expect([errors, outcomes]).toEqual([
      [],
      ["v1 of 1", "v2 of 1", "mailed", "dry v1 of 1", "dry v2 of 1"].concat(
        ["ZeroDivisionError", "ReplyTimeout", "ReplyTooLong"].flatMap((type) => ["Yes.", type]),
      ),
    ]);
    await server.until(rollout, { pairs: { whole: 5, judged: 2, halves: 0 } });
  });

  it("does the same with asyncio, and blames nobody for a pair that the loop's end cuts short", async () => {
    const { outcomes, result } = await runScript(
      SHADOW,
      `
result = []
async def words(call):
    for word in ["From ", call.variant]: yield word
async def flood():
    while True: yield "x" * 99
async def main():
    flush = lambda: asyncio.get_running_loop().run_in_executor(None, gate.flush, 20)
    result.append([word async for word in await gate.run_async("ann", question, words, shadow=True)])
    await flush()
    for misbehave, timeout in [(asyncio.Event().wait, 1), (flood, 600)]:
        handler = lambda call: misbehave() if call.is_shadow else "Yes."
        result.append(await gate.run_async("ann", question, handler, shadow=True, timeout=timeout))
        await flush()
    started = asyncio.Event()
    async def unfinished(call):
        if not call.is_shadow: return "Last."
        started.set()
        await asyncio.Event().wait()
    await gate.run_async("ann", question, unfinished, shadow=True)
    await started.wait()
asyncio.run(main())`,
    );
    expect(result).toEqual([["From ", "v1"], "Yes.", "Yes."]);
    expect(outcomes).toEqual(["From v1", "From v2", "Yes.", "ReplyTimeout", "Yes.", "ReplyTooLong", "Last."]);
  });

  it("reports the user's reply and keeps its room when each request has a loop of its own", async () => {
    const { outcomes, errors } = await runScript(
      SHADOW,
      `
async def answer(call):
    if call.is_shadow: await asyncio.Event().wait()
    return "Yes."
def edit(call):
    call.messages[0]["content"] += call.variant
    return call.messages[0]["content"][-4:]
for user in range(6):
    asyncio.run(gate.run_async(user, question, answer, shadow=True))
    gate.flush(20)
gate.run("ann", question, edit, shadow=True)`,
    );
    expect(outcomes).toEqual([...Array(6).fill("Yes."), "r?v1", "r?v2"]);
    expect(errors[0]).toContain("its event loop");
  });

  it("reads what the SDKs of OpenAI and Anthropic give", async () => {
    const { records } = await runScript(
      { steps: [50] },
      `
for case in json.loads(${JSON.stringify(JSON.stringify(SDK_REPLIES))}):
    if "result" in case: gate.run("ann", question, lambda call: case["result"])
    else: list(gate.run("ann", question, lambda call: iter(case["chunks"])))`,
    );
    expect(records.map(summaryOf)).toEqual(SDK_REPLIES.map(({ expected }) => expected));
  });

  it("applies an audience as the vectors say, and still unpacks an assignment into four", async () => {
    const { result, records } = await runScript(
      { steps: [99], audience: vectors.audience },
      `
class Plan(str, enum.Enum): BIG = "enterprise"
given = [case["attributes"] for case in json.loads(${JSON.stringify(JSON.stringify(vectors.groups))})]
result = []
for user, attributes in enumerate([*given, {"plan": Plan.BIG, "org": 7}]):
    variant, arm, config, rate = gate.assign(user, attributes)
    gate.report(user, variant, subject=user)
    result.append(variant)`,
    );
    const groups = [...vectors.groups.map(({ group }) => group), "never"];
    expect(records.map(({ audience }) => audience)).toEqual(groups);
    const variantsOf = (group) => new Set(result.filter((_, index) => groups[index] === group));
    expect([variantsOf("never"), variantsOf("first")]).toEqual([new Set(["v1"]), new Set(["v2"])]);
  });
});
