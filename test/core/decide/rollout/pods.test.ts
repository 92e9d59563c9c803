import { expect, it } from "vitest";
import { noCrashes } from "../../../../src/core/decide/gate/pods.ts";
import { awayTooLongAt, notePods } from "../../../../src/core/decide/rollout/pods.ts";
import { trafficWarning } from "../../../../src/core/decide/rollout/withdrawal.ts";
import { HOUR, MINUTE } from "../../../../src/core/time/duration.ts";
import { seeded } from "../../../../src/offline/simulation/random.ts";
import { testAgent } from "../../../support/agent.ts";
import { testWindow } from "../../../support/window.ts";

const GOOD = testWindow().fill("baseline", [3, 4], 200).fill("canary", [3, 4], 200).totals;
const OWN_FAULT = { why: "It is not ready.", isOwnFault: true };

function startedAgent() {
  const agent = testAgent();
  agent.start("v2");
  return agent;
}

const tell = (agent, news) => agent.apply((change, { now }) => notePods(change, "rollout-v2", news, now));

function crashesOf(canary, baseline, share) {
  return { ...noCrashes(), count: { baseline, canary }, expectedOfCanary: share * (canary + baseline) };
}

it.each([
  [1, 0, 0.2, "advanced"],
  [2, 0, 0.2, "awaiting-approval"],
  [2, 0, 0.05, "awaiting-approval"],
  [4, 0, 0.2, "aborted"],
  [7, 0, 0.5, "awaiting-approval"],
  [8, 0, 0.5, "aborted"],
  [4, 16, 0.2, "advanced"],
  [2, 0, 0.95, "advanced"],
])("with good scores, %i crashes against %i at a share of %f end as %s", (canary, baseline, share, kind) => {
  const agent = startedAgent();
  tell(agent, { crashes: crashesOf(canary, baseline, share) });
  expect(agent.read(GOOD)[0]).toBe(kind);
  expect(agent.decisions.findLast((one) => one.kind === kind).reason.message).toContain(
    `The canary crashed ${canary} time`,
  );
});

it.each([0.05, 0.2, 0.5])(
  "at a share of %f, 100 crashes that favour neither arm abort under 1% of canaries",
  (share) => {
    const random = seeded(1);
    const window = testWindow();
    const isEverAborted = () => {
      for (let [all, canary] = [1, 0]; all <= 100; all++) {
        if (random() >= share) continue;
        const pods = { breaks: [], crashes: crashesOf(++canary, all - canary, share) };
        if (window.verdict(0, { pods }).kind === "abort") return true;
      }
      return false;
    };
    expect(Array.from({ length: 1000 }, isEverAborted).filter(Boolean).length).toBeLessThan(10);
  },
);

it("an approval accepts the crashes so far, and two more ask again", () => {
  const agent = startedAgent();
  tell(agent, { crashes: crashesOf(2, 0, 0.5) });
  expect([agent.read(GOOD), agent.act("approve")]).toEqual([["awaiting-approval"], ["approved"]]);
  tell(agent, { crashes: crashesOf(3, 0, 0.5) });
  expect(agent.read(GOOD)).toEqual(["advanced", "applied"]);
  tell(agent, { crashes: crashesOf(4, 0, 0.5) });
  expect(agent.read(GOOD)).toEqual(["awaiting-approval"]);
});

it("a canary that keeps losing its readiness needs a person, and is aborted after readyWithin in all", () => {
  const agent = startedAgent();
  const stayAway = (minutes) => {
    tell(agent, { away: OWN_FAULT });
    agent.now += minutes * MINUTE;
    agent.apply((change) => change);
    tell(agent, { away: null });
  };
  for (const _ of [1, 2, 3]) stayAway(3);
  expect(agent.read(GOOD)).toEqual(["awaiting-approval"]);
  stayAway(1);
  expect(agent.rollout("v2").reason).toEqual({
    code: "not-ready",
    message: "v2 rolled back at 10%. It could not take its traffic for 10m in all. It is not ready.",
  });
});

it("the server's own downtime is no part of a canary's time away", () => {
  const agent = startedAgent();
  tell(agent, { away: OWN_FAULT });
  const outages = [{ from: agent.now + MINUTE, to: agent.now + HOUR }];
  const now = agent.now + HOUR;
  expect(awayTooLongAt(agent.rollout("v2"), { now, outages })).toBe(now + 9 * MINUTE);
});

it("a drain does not end a step that has gone on past maxDuration, and extendTo does", () => {
  const window = testWindow().fill("baseline", [3, 4], 150).fill("canary", [3, 4], 150);
  const breaks = [{ why: "Evicted.", isOwnFault: false, from: 80 * HOUR, to: null }];
  const kindAt = (hours) => window.verdict(hours * HOUR, { pods: { crashes: noCrashes(), breaks } }).kind;
  expect([kindAt(80), kindAt(215), kindAt(216)]).toEqual(["hold", "hold", "abort"]);
});

it("retries that keep coming do not put off a surge on pods", () => {
  const window = testWindow();
  const pods = { crashes: noCrashes(), breaks: [] };
  const failAll = (awaitedUntil) => {
    for (let user = 0; user < 20; user++)
      window.reply("canary", { subject: `user-${user}`, failed: true, awaitedUntil });
  };
  failAll(2000);
  for (let user = 20; user < 200; user++) window.reply("baseline", { subject: `user-${user}` });
  expect(window.verdict(1000, { pods }).kind).toBe("collect");
  failAll(4000);
  expect(window.verdict(3000, { pods })).toMatchObject({ code: "error-surge" });
});

it("any number of drains hold a step, and count for nothing against the canary", () => {
  const agent = startedAgent();
  for (let drain = 0; drain < 5; drain++) {
    tell(agent, { away: { why: "Evicted.", isOwnFault: false } });
    agent.now += 20 * MINUTE;
    agent.read(GOOD);
    expect(agent.rollout("v2")).toMatchObject({ phase: "testing", step: 1 });
    tell(agent, { away: null });
  }
  expect(agent.read(GOOD)).toEqual(["advanced", "applied"]);
});

it.each([
  [{}, "before it had traffic", null],
  [{ isRouted: true }, "before its first step", expect.stringContaining("may still be getting traffic")],
])(
  "a canary that is aborted before its first step, with the news %j, is withdrawn %s",
  (news, words, warning) => {
    const agent = testAgent();
    agent.targetReport = { kind: "pending", note: null };
    agent.start("v2");
    tell(agent, news);
    agent.act("abort");
    expect(agent.rollout("v2").reason.message).toContain(words);
    expect(trafficWarning(agent.rollout("v2"), agent.state().agent)).toEqual(warning);
  },
);
