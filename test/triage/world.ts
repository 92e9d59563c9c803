import { expect } from "vitest";
import { DAY, HOUR, MINUTE, toIso } from "../../src/core/time/duration.ts";
import { seeded } from "../../src/offline/simulation/random.ts";
import { testClock } from "../support/clock.ts";
import { fakeLinear } from "../support/linear.ts";
import { testServer } from "../support/server.ts";
import { fakeSlack } from "../support/slack.ts";

/** A minute after the night's run of 4 March. */
const START = "2030-03-04T02:01:00Z";

let made = 0;

export const healthy = (random) => ({ category: "writing", score: random() < 0.03 ? 1 : 4 });

/** Replies of which `share` fail with one error. */
export const erring =
  (share, type = "ToolError") =>
  (random) =>
    random() < share
      ? {
          errors: [
            { type, message: `lookup for "secret words" failed after ${Math.floor(random() * 99)} tries` },
          ],
        }
      : {};

/** A server with triage on, with Linear and Slack, whose clock moves a day at a time. */
export async function triageWorld({ triage, ...settings } = {}) {
  const [linear, slack] = [await fakeLinear(), await fakeSlack()];
  const clock = testClock(START);
  const config = {
    linear: linear.config,
    chat: [slack.config],
    triage: { enabled: true, ...triage },
    ...settings,
  };
  const random = seeded(6);
  const finished = async (id) => {
    const report = async () => (await world.server.call("GET", `/v1/triage/runs/${id}`)).body.report;
    await expect.poll(report).toBeTruthy();
    return report();
  };

  const world = {
    server: await testServer(config, { clock }),
    config,
    linear,
    slack,
    /** Everything that has been served, with `score` if it was judged. */
    served: [],
    tickets: () => linear.issues.filter(({ title }) => !title.startsWith("Scoregate digests")),
    findings: async (query = "") => (await world.server.get(`/v1/findings${query}`)).items,

    /** Reports `count` replies spread over the last `hours`, each as `reply` makes it. */
    async serve(count, reply, { variant = "v1", hours = 23.9 } = {}) {
      const replies = Array.from({ length: count }, (_, index) => ({
        id: `r${++made}`,
        variant,
        subject: `user-${made}`,
        at: toIso(clock.now() - (hours * HOUR * index) / count),
        ...reply(random, index),
      }));
      world.served.push(...replies);
      await world.server.interactions(replies);
      await world.server.scores(
        replies.flatMap(({ id, score, category, issues }) =>
          score ? { interactionId: id, score, category, issues } : [],
        ),
      );
    },

    /** Goes to a minute before the next run, lets `happen` fill the day that has passed, and returns the run's report. */
    async day(happen, { delivers = true } = {}) {
      const runAt = Math.ceil((clock.now() - 2 * HOUR) / DAY) * DAY + 2 * HOUR;
      clock.skip(`${runAt - MINUTE - clock.now()}ms`);
      await happen?.();
      clock.skip(`${runAt - clock.now()}ms`);
      const report = await finished(toIso(runAt).slice(0, 10));
      if (delivers) await world.server.delivered();
      return report;
    },

    async runNow(body = {}, server = world.server) {
      return finished((await server.post("/v1/triage/runs", body)).id);
    },
  };
  if (config.triage.enabled) await finished(START.slice(0, 10));
  await world.server.delivered();
  return world;
}

export const kindsIn = ({ actions }) => actions.map(({ kind }) => kind);
