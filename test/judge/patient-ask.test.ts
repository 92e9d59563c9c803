import { once } from "node:events";
import { setImmediate as nextTurn } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { expect, it } from "vitest";
import { withPatience } from "../../src/judge/patient-ask.ts";

it("a call that hangs times out, even if garbage is collected meanwhile", async () => {
  setFlagsFromString("--expose-gc");
  const collectGarbage = runInNewContext("gc");
  const hangIfAsked = async ({ hangs }, signal) => {
    if (hangs) await once(signal, "abort");
    return { kind: "malformed", why: signal.reason?.name, tokens: 0 };
  };
  const ask = withPatience(hangIfAsked, 1000, Date.now);
  // Only optimized code lets go of a variable that it no longer uses.
  for (let call = 0; call < 10_000; call++) await ask({ hangs: false }, new AbortController().signal);

  const answer = ask({ hangs: true }, new AbortController().signal);
  await nextTurn();
  collectGarbage();
  expect((await answer).why).toBe("TimeoutError");
});
