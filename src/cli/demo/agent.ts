import { type Client, createClient, isSampled } from "../../client/index.ts";
import { type Random, seeded } from "../../offline/simulation/random.ts";
import { BASELINE, type Behaviour, DEMO_AGENT } from "./acts.ts";

const TICK_MS = 20;
const REPLIES_PER_TICK = 16;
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
    for (let count = 0; count < REPLIES_PER_TICK; count++) reply(gate, `reply-${++replies}`, random);
  }, TICK_MS);
  return {
    stop(): Promise<boolean> {
      clearInterval(timer);
      return gate.close();
    },
  };
}

function reply(gate: Client<Behaviour>, id: string, random: Random): void {
  const subject = `user-${Math.floor(random() * USERS)}`;
  const { variant, config, sampleRate } = gate.assign(subject);
  const behaviour = config ?? BASELINE.config;
  if (random() < behaviour.toolErrors) {
    const message = `tool "search_orders" returned status 404 for order ${Math.floor(random() * 1e6)}`;
    gate.report({ id, variant, subject, failed: true, errors: [{ type: "ToolError", message }] });
    return;
  }
  gate.report({ id, variant, subject, latencyMs: behaviour.latencyMs * (0.5 + random()) });
  if (!isSampled(id, sampleRate)) return;

  const category = CATEGORIES[Math.floor(random() * CATEGORIES.length)] ?? "coding";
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
}
