import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, it } from "vitest";
import { seeded } from "../../src/offline/simulation/random.ts";
import { audit } from "./audit.ts";
import { startLoad } from "./load.ts";
import { rig } from "./rig.ts";

const KILLS = Number(process.env.SCOREGATE_TEST_KILLS ?? 200);

/** Starts both replicas at once, on an empty database, and returns them with the leader first. */
async function pair({ serve }) {
  const servers = [serve(0), serve(1)];
  for (const server of servers) await server.listening();
  const leading = () => Promise.all(servers.map((server) => server.leads()));
  await expect.poll(async () => (await leading()).filter(Boolean).length).toBe(1);
  return (await leading())[0] ? servers : servers.reverse();
}

describe("under load", () => {
  it.each(["SQLite", "PostgreSQL"])(`kill -9, ${KILLS} times, on %s`, async (engine) => {
    const world = await rig(engine);
    const load = startLoad(world.urls);
    const random = seeded(9);
    for (let kill = 0; kill < KILLS; kill++) {
      const server = world.serve();
      // One in five comes while the server starts, and the others while it works.
      if (kill % 5 === 0) await sleep(random() * 1500);
      else await load.more(1 + Math.floor(random() * 40));
      await server.kill();
    }
    world.serve();
    await audit(load, world);
  });

  it("a leader that is frozen is replaced, and does no harm when it wakes", async () => {
    const world = await rig("PostgreSQL", { replicas: 2 });
    let [leader, other] = await pair(world);
    const load = startLoad(world.urls);
    for (let freeze = 0; freeze < 2; freeze++) {
      await load.more(50);
      leader.child.kill("SIGSTOP");
      await expect.poll(other.leads).toBe(true);
      await load.more(1, () => load.books.rollouts.length);
      leader.child.kill("SIGCONT");
      await expect.poll(leader.leads).toBe(false);
      [leader, other] = [other, leader];
    }
    await load.more(50);
    await audit(load, world);
  });

  it("a second server is kept off a SQLite file, and has it once the first has died", async () => {
    const world = await rig("SQLite", { replicas: 2 });
    const first = world.serve(0);
    await first.listening();
    const load = startLoad(world.urls);
    await load.more(3, () => load.books.rollouts.length);
    expect(await world.serve(1).done).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("another server is using it"),
    });
    await first.kill();
    world.serve(1);
    await load.more(2, () => load.books.rollouts.length);
    await audit(load, world);
  });
});
