import { expect, it, onTestFinished } from "vitest";
import { systemClock } from "../../../src/core/time/clock.ts";
import { createPassQueue } from "../../../src/integrations/kubernetes/pass-queue.ts";

it("a hurried resource waits for no other, and changes that come during a wait share one pass", async () => {
  const begun = [];
  let release = null;
  const released = new Promise((resolve) => {
    release = () => resolve(Infinity);
  });
  const queue = createPassQueue({ clock: systemClock, namespaces: [], log: console }, Object, (agent) => {
    begun.push(agent);
    return released;
  });
  onTestFinished(queue.stop);
  const agents = Array.from({ length: 10 }, (_, index) => `shop.a${index}`);
  agents.forEach(queue.wake);
  await expect.poll(() => begun).toEqual(agents.slice(0, 4));
  queue.wake("shop.a8");
  queue.hurry("shop.a9");
  queue.hurry("shop.new");
  await expect.poll(() => begun.slice(4)).toEqual(["shop.a9", "shop.new"]);
  release();
  await expect.poll(() => queue.known.size).toBe(0);
  expect(begun.toSorted()).toEqual([...agents, "shop.new"]);
});
