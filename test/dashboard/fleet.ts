import { seeded } from "../../src/offline/simulation/random.ts";
import { apiAt, QUICK, repliesOf, scoresOf } from "../support/api.ts";
import { testServer } from "../support/server.ts";

const CATEGORIES = ["coding", "research", "writing", "conversation"];

/** A target that never gets one agent's canary ready. */
export const fleetTarget = {
  report: ({ name }) =>
    name === "slow-agent"
      ? { kind: "pending", note: "Waiting for the pods of v2: 0 of 2 ready." }
      : { kind: "applied" },
};

/** Agents with a rollout in every state, on simulated scores. Returns the rollouts by state. */
export async function seedFleet(server, token) {
  const random = seeded(4);
  const agent = (name) => apiAt(server.url, { agent: name, token });
  let made = 0;
  /** Twenty interactions an arm every few minutes, each judged by three. `poor` is the canary's share of poor replies by category. */
  const feed = async (api, rollout, rounds, poor = {}) => {
    const { step } = await api.rollout(rollout);
    for (let round = 0; round < rounds; round++) {
      const scores = ["baseline", "canary"].flatMap((arm) =>
        Array.from({ length: 20 }, () => {
          const category = CATEGORIES[Math.floor(random() * 4)];
          const isPoor = random() < ((arm === "canary" && poor[category]) || 0.12);
          const shared = {
            interactionId: `reply-${++made}`,
            variant: rollout[arm].id,
            subject: `user-${made}`,
            category,
          };
          const issues = isPoor ? [category === "research" ? "hallucination" : "incomplete"] : [];
          return ["anthropic", "openai", "google"].map((judge) => ({
            ...shared,
            judge,
            issues,
            score: (isPoor ? 1 : 3) + Number(random() < 0.7),
          }));
        }).flat(),
      );
      await api.scores(scores);
      server.clock.skip("40s");
      if ((await api.settled(rollout)).step !== step || (await api.rollout(rollout)).endedAt) return;
    }
  };
  const source = (title, number) => ({
    title,
    commit: "8d41e07",
    url: `https://git.example/pull/${number}`,
    author: "release-bot",
  });

  const support = agent("support-agent");
  const promoted = await support.start("v42", {
    baseline: { id: "v41" },
    source: source("Ask for sources before answering", 480),
  });
  await support.pass(promoted, 5);
  const scoreDrop = await support.start("v43", { source: source("Switch to the small model", 481) });
  await support.pass(scoreDrop, 2);
  await support.interactions(
    repliesOf("v42", 9, (index) => ({
      errors: [{ type: "TimeoutError", message: `search took ${index}01 ms` }],
    })),
  );
  await feed(support, scoreDrop, 60, { research: 0.45, coding: 0.28 });

  const billing = agent("billing-agent");
  const errorSurge = await billing.start("v8", { source: source("Move order search to the new API", 77) });
  const error = (index) => ({
    failed: true,
    errors: [{ type: "ToolError", message: `tool "search_orders" returned 404 for order ${index}` }],
  });
  await billing.interactions([...repliesOf("v1", 400), ...repliesOf("v8", 35), ...repliesOf("v8", 9, error)]);
  await billing.until(errorSurge, { phase: "aborted" });

  const research = agent("research-agent");
  const superseded = await research.start("v11");
  const testing = await research.start("v12", { now: true });
  await research.pass(testing);
  await feed(research, testing, 7);
  const queued = await research.start("v13");

  const drafts = agent("drafting-agent");
  const approval = await drafts.start("v3", { policy: { ...QUICK, steps: [20, 100], approveBefore: [100] } });
  await drafts.sendGood(approval);
  await drafts.until(approval, { phase: "paused" });

  const triage = agent("triage-agent");
  const held = await triage.start("v5");
  await triage.scores(scoresOf("v5", [0, 1], 60));
  const planner = agent("planner");
  const paused = await planner.act(await planner.start("v2"), "pause", "Waiting for the launch to end");
  const starting = await agent("slow-agent").start("v2");
  return { starting, promoted, scoreDrop, errorSurge, superseded, testing, queued, approval, held, paused };
}

/** A server with 150 other agents, each with a live rollout, whose names sort before the test's own. */
export async function crowdedServer(settings, surroundings) {
  const server = await testServer(settings, surroundings);
  await addCrowd(server, settings?.tokens?.[0].token);
  return server;
}

export async function addCrowd({ url }, token) {
  const names = Array.from(
    { length: 150 },
    (_, index) => `customer-care-assistant-europe-west-${index + 100}`,
  );
  await Promise.all(names.map((agent) => apiAt(url, { agent, token }).start("v2")));
}
