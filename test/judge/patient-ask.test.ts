import { once } from "node:events";
import { setImmediate as nextTurn } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { expect, it } from "vitest";
import { withPatience } from "../../src/judge/patient-ask.ts";

it("a call that hangs times out, even if garbage is collected meanwhile", async () => {
  setFlagsFromString("--expose-gc");
  const collectGarbage = runInNewContext("gc");
  const hang = async (_question, signal) => {
    await once(signal, "abort");
    return { kind: "unavailable", why: signal.reason.name, tokens: 0 };
  };
  const answer = withPatience(hang, 300, Date.now)({}, new AbortController().signal);
  await nextTurn();
  collectGarbage();
  expect((await answer).why).toBe("TimeoutError");
}, 10_000);
