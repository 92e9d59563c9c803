import { afterEach, describe, expect, it, vi } from "vitest";
import { toIso } from "../../src/core/time/duration.ts";
import { recordedIn, restore, runSql } from "../store/fixture.ts";
import { repliesOf } from "../support/api.ts";
import { testClock } from "../support/clock.ts";
import { fakeLinear } from "../support/linear.ts";
import { testServer } from "../support/server.ts";
import { erring, healthy, kindsIn, triageWorld } from "./world.ts";

/** A test sets `mask` to stand for a release that masks differently. It is given today's masking. */
const release = vi.hoisted(() => ({ mask: null }));
vi.mock("../../src/core/measure/errors/mask.ts", async (original) => {
  const { mask } = await original();
  return { mask: (message) => (release.mask ? release.mask(message, mask) : mask(message)) };
});
afterEach(() => {
  release.mask = null;
});

const masksMore = (message, mask) => mask(message).replace(/orders|refunds/, "<table>");
const keepsNumbers = (message, mask) => `${mask(message)} ${message.match(/\d+/g) ?? ""}`;

const lookup = (number, table = "orders") => ({
  type: "ToolError",
  message: `${table} failed on shard ${number}`,
});
/** Every fifth reply has the error that `errorOf` makes of its number among those. */
const failing =
  (errorOf = () => lookup(1)) =>
  (_, index) =>
    index % 5 === 0 ? { errors: [errorOf(index / 5)] } : {};

async function withTicket(fault, state = "In Review", settings = {}) {
  const world = await triageWorld(settings);
  const day = (reply, options) => world.day(() => world.serve(300, reply, options));
  await day(fault);
  world.linear.move(world.tickets()[0], state);
  return { world, day };
}

const waitsFor = (why) => ({ kind: "waiting", message: expect.stringContaining(why) });

describe("after the masking has changed", () => {
  it.each([
    ["a type", () => lookup(1)],
    ["no type", () => ({ message: lookup(1).message })],
    ["a fingerprint", (number) => ({ ...lookup(1, `orders${"x".repeat(number)}`), fingerprint: "f" })],
  ])(
    "the ticket of an error with %s stays open until it is fixed, and is not filed again",
    async (_, errorOf) => {
      const { world, day } = await withTicket(failing(errorOf));
      release.mask = masksMore;
      expect(kindsIn(await day(failing(errorOf)))).toEqual(["still-occurs"]);
      expect(await world.findings()).toMatchObject([
        { seen: 60, error: { template: expect.stringContaining("<table>") }, trend: [{}, { replies: 60 }] },
      ]);
      expect(kindsIn(await day(healthy))).toEqual(["verified"]);
      expect(world.tickets()).toHaveLength(1);
    },
  );

  it("a ticket's evidence has the replies of its new cluster", async () => {
    const { world, day } = await withTicket(failing());
    release.mask = masksMore;
    await day(failing());
    const { interactions } = await world.server.get(
      `/v1/autofix/tickets/${world.tickets()[0].identifier}/evidence`,
    );
    const latest = world.served.slice(300).filter(({ errors }) => errors);
    expect(interactions).toEqual(expect.arrayContaining(latest.map(({ id }) => id)));
  });

  it("a fault that has split is fixed only when each part is", async () => {
    const { world, day } = await withTicket(failing((number) => lookup(number % 10 === 9 ? 2 : 1)));
    release.mask = keepsNumbers;
    expect(kindsIn(await day(failing(() => lookup(2))))).toEqual(["still-occurs"]);
    expect(kindsIn(await day(healthy))).toEqual(["verified"]);
    expect(world.tickets()).toHaveLength(1);
  });

  it("both tickets follow faults that have merged", async () => {
    const fault = failing((number) => lookup(1, number % 2 ? "orders" : "refunds"));
    const { world, day } = await withTicket(fault);
    world.linear.move(world.tickets()[1], "In Review");
    release.mask = masksMore;
    expect(kindsIn(await day(fault))).toEqual(["still-occurs", "still-occurs"]);
  });

  it("a relapse reopens the closed ticket, even once its errors have expired", async () => {
    const { world, day } = await withTicket(failing(), "Done", { retention: "4d" });
    release.mask = masksMore;
    for (let days = 0; days < 6; days++) await world.day();
    await expect.poll(() => statusOf(world, world.served[0])).toBe(404);
    expect(kindsIn(await day(failing()))).toEqual(["reopened"]);
    expect(world.tickets()).toHaveLength(1);
  });

  it("a rollback's ticket is not closed by a later variant that has the fault, and is reopened by a relapse", async () => {
    const world = await triageWorld();
    const { server } = world;
    const day = (reply) => world.day(() => world.serve(300, reply, { variant: "v3" }));
    await world.day(async () => {
      await world.serve(300, healthy);
      const rollout = await server.start("v2");
      await world.serve(300, failing(), { variant: "v2", hours: 0 });
      await server.until(rollout, { reason: { code: "error-surge" }, ticket: { identifier: "ENG-2" } });
    });
    world.linear.move(world.tickets()[0], "In Review");
    release.mask = masksMore;
    await server.act(await server.start("v3"), "promote", "now");
    const once = (_, index) => (index === 0 ? { errors: [lookup(1)] } : {});
    expect(kindsIn(await day(once))).toEqual(["still-occurs"]);
    expect(kindsIn(await day(healthy))).toEqual(["verified"]);
    expect(kindsIn(await day(failing()))).toEqual(["reopened"]);
    expect(world.tickets()).toHaveLength(1);
  });

  it("a ticket that an earlier release stored follows its fault", async () => {
    const database = await restore("002");
    // The ticket is filed again, so that this Linear has it.
    await runSql(
      database,
      `update findings set identifier = null, url = null where rollout_id is null;
       update jobs set state = 'pending' where payload like '{"kind":"file"%'`,
    );
    const linear = await fakeLinear();
    const clock = testClock(toIso(recordedIn("002").time));
    const server = await testServer({ database, linear: linear.config }, { clock });
    await server.delivered();
    linear.move(linear.issues[0], "In Review");

    release.mask = (message, mask) => mask(message).replace("lookup", "<verb>");
    clock.skip("25h");
    await server.interactions(
      repliesOf("v1", 300, (index) => ({ id: `new-${index}`, ...erring(1)(() => 0) })),
    );
    clock.skip("1m");
    const { id } = await server.post("/v1/triage/runs", { dryRun: true });
    const actions = async () => (await server.get(`/v1/triage/runs/${id}`)).report?.actions;
    await expect.poll(actions).toBeTruthy();
    expect((await actions()).filter(({ title }) => title.includes("ToolError"))).toMatchObject([
      { kind: "still-occurs", message: expect.stringContaining("300 times") },
    ]);
  });

  it("a fault that has scattered is never called gone", async () => {
    const { day } = await withTicket(failing(lookup));
    release.mask = keepsNumbers;
    const { actions } = await day(failing((number) => lookup(1000 + number)));
    expect(actions).toMatchObject([waitsFor("more clusters than triage can follow")]);
  });

  it("nor is one that has moved on by what is no longer masked", async () => {
    const { day } = await withTicket(failing());
    release.mask = keepsNumbers;
    expect((await day(failing(() => lookup(2)))).actions).toContainEqual(
      expect.objectContaining(waitsFor("read like its own")),
    );
  });

  const frames = '  File "agent.py", line 1, in run\n    step()\n'.repeat(60);
  it.each([
    ["type was not kept", { ...lookup(1), type: "no such row" }],
    ["message was cut", { message: `Traceback (most recent call last):\n${frames}KeyError: orders` }],
  ])("nor is one whose %s, while errors like it occur", async (_, error) => {
    const { day } = await withTicket(failing(() => error));
    release.mask = masksMore;
    expect((await day(failing(() => error))).actions).toContainEqual(
      expect.objectContaining(waitsFor("read like its own")),
    );
    expect(kindsIn(await day(healthy))).toEqual(["verified"]);
  });
});

async function statusOf({ server }, { id }) {
  return (await server.call("GET", `${server.base}/interactions/${id}`)).status;
}

describe("a ticket is left for a person to close when its errors", () => {
  it("have expired", async () => {
    const { world, day } = await withTicket(failing(), "In Review", { retention: "4d" });
    for (let days = 0; days < 6; days++) await world.day();
    await expect.poll(() => statusOf(world, world.served[0])).toBe(404);
    expect((await day(healthy)).actions).toMatchObject([waitsFor("expired or were erased")]);
  });

  it("were erased", async () => {
    const subjects = ["a", "b", "c", "d", "e", "f"].map((name) => `user-${name}`);
    const fault = (random, index) =>
      index % 5 ? {} : { ...failing()(random, index), subject: subjects[index % 6] };
    const { world } = await withTicket(fault);
    for (const subject of subjects) await world.server.post("/v1/erasures", { subject });
    expect((await world.day(() => world.serve(1000, healthy, { hours: 5 }))).actions).toMatchObject([
      waitsFor("expired or were erased"),
    ]);
  });
});

it("an error that only its fingerprint tells from a fixed one does not hold that ticket open", async () => {
  const { day } = await withTicket(failing(() => ({ ...lookup(1), fingerprint: "one" })));
  const report = await day(failing(() => ({ ...lookup(1), fingerprint: "other" })));
  expect(kindsIn(report)).toEqual(["verified", "opened"]);
});
