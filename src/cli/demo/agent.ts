import { setTimeout } from "node:timers/promises";
import { type Client, createClient, type HandlerContext } from "../../client/index.ts";
import { type Random, seeded } from "../../offline/simulation/random.ts";
import { BASELINE, type Behaviour, DEMO_AGENT } from "./acts.ts";

const TICK_MS = 20;
const REPLIES_PER_TICK = 16;
const REPLY = "A made-up reply.";
const USERS = 20_000;
const JUDGES = ["judge-a", "judge-b"];
const CATEGORIES = ["coding", "research", "conversation"] as const;

/** An agent with made-up users and judges, which uses the client as a real one would. */
export function runAgent(url: string): { stop(): Promise<boolean> } {
  // Until the first rollout there is no split, which the client would warn of.
  const gate = createClient<Behaviour>({ url, agent: DEMO_AGENT, fallback: BASELINE, onError: () => {} });
  const random = seeded(1);
  let replies = 0;
  const timer = setInterval(() => {
    for (let count = 0; count < REPLIES_PER_TICK; count++) {
      const request = { id: `reply-${++replies}`, subject: `user-${Math.floor(random() * USERS)}` };
      const category = CATEGORIES[Math.floor(random() * CATEGORIES.length)] ?? "coding";
      // A failure has been reported, and a made-up user need not hear of it.
      gate
        .run(request, (context) => answer(gate, context, category, random), { shadow: true })
        .catch(() => {});
    }
  }, TICK_MS);
  return {
    stop(): Promise<boolean> {
      clearInterval(timer);
      return gate.close();
    },
  };
}

class ToolError extends Error {}

async function answer(
  gate: Client<Behaviour>,
  { id, config: behaviour, isSampled }: HandlerContext<Behaviour, object>,
  category: (typeof CATEGORIES)[number],
  random: Random,
): Promise<string> {
  await setTimeout(behaviour.latencyMs * (0.5 + random()));
  if (random() < behaviour.toolErrors)
    throw new ToolError(`tool "search_orders" returned status 404 for order ${Math.floor(random() * 1e6)}`);
  if (!isSampled) return REPLY;

  const isPoor = random() < behaviour.poor[category];
  const issues = isPoor ? [category === "research" ? "hallucination" : "incomplete"] : [];
  for (const judge of JUDGES) {
    gate.score({
      interactionId: id,
      judge,
      score: (isPoor ? 1 : 3) + Number(random() < 0.6),
      category,
      issues,
    });
  }
  return REPLY;
}
