import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished } from "vitest";
import { seeded } from "../../src/offline/simulation/random.ts";
import { QUICK, scoresOf } from "../support/api.ts";

const PATIENCE_MS = 2000;
const SENDERS = 3;
const CLIMBERS = 2;
const SUBJECTS = 300;
const LEAST_REPLIES = 3000;
/** Step 100 holds 5% back, to compare with. */
export const WEIGHTS = [10, 5, 20, 50, 95];
export const STEADY = "/v1/agents/steady";

/**
 * Traffic for servers that may fail at any moment. What is not acknowledged is sent again, to any of
 * `urls`, and what is acknowledged never is. It keeps its own books, for the audit.
 */
export function startLoad(urls) {
  const random = seeded(7);
  const below = (limit) => Math.floor(random() * limit);
  const books = { replies: [], scores: [], rollouts: [], acknowledged: 0, unanswered: 0, refused: 0 };
  let state = "running";
  onTestFinished(() => {
    state = "abandoned";
  });

  async function call(path, body) {
    while (state !== "abandoned") {
      const answer = await fetch(urls[below(urls.length)] + path, {
        method: body ? "POST" : "GET",
        headers: { "content-type": "application/json" },
        body: JSON.stringify(body),
        signal: AbortSignal.timeout(PATIENCE_MS),
      })
        .then(async (response) => ({ status: response.status, body: await response.json() }))
        .catch(() => null);
      if (answer && answer.status !== 503) {
        expect(answer.status, JSON.stringify(answer.body)).toBeLessThan(300);
        expect(answer.body.rejected ?? []).toEqual([]);
        if (body) books.acknowledged++;
        return answer.body;
      }
      books[answer ? "refused" : "unanswered"]++;
      await sleep(25);
    }
    return new Promise(() => {});
  }

  /** Starts a rollout. `reach` waits until its state is one that `isThere` takes. */
  async function start(base, policy) {
    const { id } = await call(`${base}/rollouts`, { baseline: { id: "v1" }, canary: { id: "v2" }, policy });
    const reach = async (isThere) => {
      while (!isThere(await call(`/v1/rollouts/${id}`))) await sleep(25);
    };
    await reach(({ phase }) => phase === "testing");
    return { id, reach };
  }

  /** Replies and their scores, in either order, for a window that never closes. */
  async function send(sender) {
    for (let batch = 0; state === "running" || books.replies.length < LEAST_REPLIES; batch++) {
      const replies = Array.from({ length: 1 + below(40) }, (_, index) => {
        const user = below(SUBJECTS);
        return {
          id: `${sender}-${batch}-${index}`,
          variant: user % 10 ? "v1" : "v2",
          subject: `user-${user}`,
        };
      });
      const scores = replies.map(({ id, variant }) => ({
        interactionId: id,
        score: (variant === "v1" ? 2 : 3) + below(2),
      }));
      const parts = [
        ["interactions", replies],
        ["scores", scores],
      ];
      for (const [route, records] of below(2) ? parts : parts.reverse())
        await call(`${STEADY}/${route}`, records);
      books.replies.push(...replies);
      books.scores.push(...scores);
      await sleep(below(40));
    }
  }

  /** One rollout after another. Each step gets exactly the 200 scores an arm that decide it. */
  async function climb(climber) {
    for (let round = 0; state === "running"; round++) {
      const base = `/v1/agents/climber-${climber}-${round}`;
      const failsAt = [2, null, 1, 4, 3, 5][(climber + round) % 6];
      const { id, reach } = await start(base, QUICK);
      for (let step = 1; step <= (failsAt ?? WEIGHTS.length); step++) {
        await call(`${base}/scores`, scoresOf("v1", [3, 4]));
        await call(`${base}/scores`, scoresOf("v2", step === failsAt ? [1, 2] : [3, 4]));
        await reach(({ endedAt, window }) => endedAt || window.step > step);
      }
      books.rollouts.push({ id, failsAt });
    }
  }

  const steady = start(STEADY, { step: { minDuration: "70h" } });
  const all = (count, work) => Array.from({ length: count }, (_, index) => steady.then(() => work(index)));
  const done = Promise.all([...all(SENDERS, send), ...all(CLIMBERS, climb)]);

  return {
    books,
    call,
    /** Waits until one of the books' counts has grown by so much. */
    async more(amount, count = () => books.acknowledged) {
      const goal = count() + amount;
      await Promise.race([done, expect.poll(count, { interval: 3 }).toBeGreaterThanOrEqual(goal)]);
    },
    async finish() {
      state = "finishing";
      await done;
      return (await steady).id;
    },
  };
}
