import { expect, it } from "vitest";
import { serveProcess } from "../support/cli.ts";
import { freshDatabase } from "../support/database.ts";
import { fakeLinear } from "../support/linear.ts";
import { testServer } from "../support/server.ts";
import { fakeSlack } from "../support/slack.ts";

it("dying between sending a ticket and recording it leaves one ticket, and the alert", async () => {
  const [linear, slack] = [await fakeLinear(), await fakeSlack()];
  const config = { database: await freshDatabase(), linear: linear.config, chat: [slack.config] };
  const doomed = await serveProcess(config);
  linear.intercept = async (query, run) => {
    const answer = await run();
    if (!query.includes("issueCreate")) return answer;
    doomed.child.kill("SIGKILL");
    await doomed.done;
    return "drop";
  };
  const rollout = await doomed.start("v2");
  await doomed.sendBad(rollout);
  await doomed.done;
  expect([linear.issues.length, slack.messages.length]).toEqual([1, 0]);

  linear.intercept = (_query, run) => run();
  const server = await testServer(config);
  server.clock.skip("1m");
  await server.delivered();

  expect(await server.rollout(rollout)).toMatchObject({
    phase: "aborted",
    ticket: { identifier: "ENG-1" },
  });
  expect([linear.issues.length, slack.messages.length]).toEqual([1, 1]);
});
