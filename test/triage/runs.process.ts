import { describe, expect, it } from "vitest";
import { cli } from "../support/cli.ts";
import { localServer } from "../support/http.ts";
import { testServer } from "../support/server.ts";
import { fakeSlack } from "../support/slack.ts";
import { erring, healthy, kindsIn, triageWorld } from "./world.ts";

async function withTicketInReview(settings) {
  const world = await triageWorld(settings);
  await world.day(() => world.serve(300, healthy));
  await world.day(() => world.serve(300, erring(0.2)));
  return { world, ticket: world.linear.move(world.tickets()[0], "In Review") };
}

const fixed = (world) => () => world.serve(300, healthy, { hours: 5 });

describe("triage", () => {
  it("files nothing until it is switched on, and a dry run says what it would do", async () => {
    const world = await triageWorld({ triage: { enabled: false } });
    await world.serve(500, erring(0.4));
    const triage = (...flags) => cli(["triage", "--url", world.server.url, ...flags]);

    expect(await triage()).toMatchObject({ code: 2, stderr: expect.stringContaining("Triage is off") });
    const { code, stdout } = await triage("--dry-run");
    expect(stdout).toMatch(/Latency +unknown[\s\S]*changed nothing[\s\S]*opened: support: ToolError/);
    expect([code, world.linear.issues, world.slack.messages, await world.findings()]).toEqual([
      0,
      [],
      [],
      [],
    ]);
  });

  it("with no Linear, a finding has a ticket that autofix can take, which is filed once there is one", async () => {
    const world = await triageWorld({ linear: undefined });
    await world.serve(500, erring(0.4));
    await world.runNow();
    await world.runNow();
    const { items } = await world.server.get("/v1/tickets");
    expect(items).toMatchObject([{ title: expect.stringContaining("ToolError") }]);

    world.server = await world.server.restart({ linear: world.linear.config });
    await world.runNow();
    await world.runNow();
    await world.server.delivered();
    expect(world.tickets()).toMatchObject([{ id: items[0].id }]);
  });

  it("files the top three once, though run again and on two replicas", async () => {
    const world = await triageWorld();
    const replica = await testServer(
      { ...world.config, database: world.server.database },
      { clock: world.server.clock },
    );
    for (const [index, type] of ["A", "B", "C", "D", "E"].entries())
      await world.serve(100 * (index + 2), erring(1, `${type}Error`));
    await Promise.all([world.runNow(), world.runNow({}, replica)]);
    await world.runNow();
    await world.server.delivered();

    expect(
      world
        .tickets()
        .map(({ title }) => /(\w)Error/.exec(title)[1])
        .sort(),
    ).toEqual(["C", "D", "E"]);
    expect([world.linear.comments.length, (await world.findings("?state=tracked")).length]).toEqual([1, 2]);
    expect((await world.day()).digest.happenings).toHaveLength(3);
  });

  it("files, comments and closes once when Linear's answers are lost", async () => {
    const world = await triageWorld();
    const seen = new Set();
    world.linear.intercept = async (query, run) => {
      const answer = await run();
      const isFirst = query.startsWith("mutation") && !seen.has(query);
      seen.add(query);
      return isFirst ? "drop" : answer;
    };
    await world.day(() => world.serve(500, erring(0.4)));
    const ticket = world.linear.move(world.tickets()[0], "In Review");
    seen.clear();
    await world.day(fixed(world));
    expect([world.tickets().length, world.linear.commentsOn(ticket).length, ticket.state.name]).toEqual([
      1,
      1,
      "Done",
    ]);
  });

  it("says once a day that a fault still occurs, and takes quiet traffic for no proof", async () => {
    const { world, ticket } = await withTicketInReview();
    await world.day(() => world.serve(300, erring(0.1)));
    await world.runNow();
    expect(kindsIn(await world.day(() => world.serve(10, healthy, { hours: 5 })))).toEqual(["waiting"]);
    expect([world.linear.commentsOn(ticket).length, ticket.state.name]).toEqual([1, "In Review"]);
  });

  it("takes a revert of the faulty variant for no proof", async () => {
    const world = await triageWorld();
    const { server } = world;
    await server.act(await server.start("v2"), "promote", "by hand");
    await world.day(() => world.serve(500, erring(0.4), { variant: "v2" }));
    world.linear.move(world.tickets()[0], "In Review");
    await server.post(`${server.base}/revert`, {});
    expect((await world.day(fixed(world))).actions).toMatchObject([
      { kind: "waiting", message: expect.stringContaining("Taking v2 away") },
    ]);
  });

  it("files an error in production although an open rollback names it, but not for the canary's share", async () => {
    const world = await triageWorld();
    await world.day(async () => {
      await world.serve(300, healthy);
      const rollout = await world.server.start("v2");
      await world.serve(300, erring(1), { variant: "v2", hours: 0 });
      await world.server.until(rollout, { reason: { code: "error-surge" }, ticket: { identifier: "ENG-2" } });
    });
    expect(world.tickets()).toHaveLength(1);
    expect(kindsIn(await world.day(() => world.serve(300, erring(0.5))))).toEqual(["opened"]);
  });

  it("takes a quiet night for no proof of a fault that comes by day, nor one subject for traffic", async () => {
    const world = await triageWorld();
    const byDay = () =>
      world.serve(480, (random, index) => (index > 200 && index < 280 ? erring(1)(random) : {}));
    await world.day(() => world.serve(300, healthy));
    await world.day(byDay);
    world.linear.move(world.tickets()[0], "In Review");
    expect(kindsIn(await world.day(byDay))).toEqual(["still-occurs"]);
    expect(kindsIn(await world.day(() => world.serve(300, () => ({ subject: "probe" }))))).toEqual([
      "waiting",
    ]);
    expect(kindsIn(await world.day(() => world.serve(300, healthy)))).toEqual(["verified"]);
  });

  it("reopens for a slight return that takes days to show, and then asks for the traffic that so rare a fault needs", async () => {
    const { world, ticket } = await withTicketInReview();
    await world.day(fixed(world));
    const slightly = () => world.serve(300, (random, index) => erring(Number(index % 100 === 0))(random));
    expect([kindsIn(await world.day(slightly)), kindsIn(await world.day(slightly))]).toEqual([
      [],
      ["reopened"],
    ]);
    world.linear.move(ticket, "In Review");
    expect(kindsIn(await world.day(fixed(world)))).toEqual(["waiting"]);
  });

  it("measures a relapse against a usual rate that leaves out the fault's own days", async () => {
    const world = await triageWorld();
    const poorIn = (percent) => (_, index) => ({ category: "writing", score: index % 100 < percent ? 1 : 4 });
    const day = (percent) => world.day(() => world.serve(1000, poorIn(percent)));
    for (const percent of [2, 2, 2, 25, 25]) await day(percent);
    world.linear.move(world.tickets()[0], "Done");
    for (const percent of [2, 2, 25]) await day(percent);
    const [{ resolution, parts }] = await world.findings();
    expect([resolution, JSON.stringify(parts)]).toEqual([
      "reopened",
      expect.stringMatching(/25(\.0)?% against a usual 2(\.0)?%/),
    ]);
  });

  it("says that Linear refused to close a ticket, and does not verify it again", async () => {
    const { world, ticket } = await withTicketInReview();
    world.linear.intercept = (query, run) =>
      query.includes("issueUpdate") ? { body: { errors: [{ message: "Forbidden" }] } } : run();
    await world.day(fixed(world));
    expect(await world.day(fixed(world))).toMatchObject({
      actions: [],
      problems: [expect.stringContaining("Forbidden")],
    });
    expect(world.linear.commentsOn(ticket)).toHaveLength(1);
  });

  it.each([
    ["cancelled", (linear, ticket) => linear.move(ticket, "Canceled")],
    ["deleted", (_, ticket) => Object.assign(ticket, { deleted: true })],
    ["deleted", (_, ticket) => Object.assign(ticket, { trashed: true, archivedAt: "2030-03-06T00:00:00Z" })],
    ["moved", (_, ticket) => Object.assign(ticket, { team: { key: "OPS" } })],
  ])("leaves alone a ticket that a person %s", async (why, act) => {
    const { world, ticket } = await withTicketInReview();
    act(world.linear, ticket);
    const report = await world.day(() => world.serve(300, erring(0.5)));
    expect(report.actions).toMatchObject([{ kind: "left-alone", message: `A person ${why} the ticket.` }]);
    expect(kindsIn(await world.day(fixed(world)))).toEqual([]);
    expect([world.tickets().length, world.linear.commentsOn(ticket)]).toEqual([1, []]);
  });

  it("reopens a ticket that a person closed, even from the archive", async () => {
    const { world, ticket } = await withTicketInReview();
    Object.assign(world.linear.move(ticket, "Done"), { archivedAt: "2030-03-06T00:00:00Z" });
    expect(kindsIn(await world.day(() => world.serve(300, erring(0.2))))).toEqual(["closed"]);
    expect(kindsIn(await world.day(() => world.serve(300, erring(0.2))))).toEqual(["reopened"]);
    expect(ticket).toMatchObject({ state: { name: "Todo" }, archivedAt: null });
  });

  it("finishes what it can with Linear and Prometheus down, and says what it could not", async () => {
    const { url } = await localServer(() => ({ status: 503 }));
    const { world, ticket } = await withTicketInReview({ triage: { prometheus: { url, alerts: "ALERTS" } } });
    world.linear.intercept = () => ({ status: 503 });
    const report = await world.day(() => world.serve(300, erring(0.5, "OtherError")), { delivers: false });

    expect(report.problems).toEqual([
      expect.stringContaining("Linear answered 503"),
      expect.stringContaining("Prometheus answered 503"),
    ]);
    expect(report.notable[0].parts[3]).toMatchObject({ dimension: "alerts", value: null });
    await expect.poll(() => world.slack.texts().at(-1)).toContain("Linear answered 503");
    world.linear.intercept = (_query, run) => run();
    await world.server.delivered();
    expect([world.tickets().length, ticket.state.name]).toEqual([2, "In Review"]);
  });

  it("keeps subjects out of tickets, and error text too unless the config shares it", async () => {
    const { world, ticket } = await withTicketInReview();
    expect(JSON.stringify([world.linear.issues, world.linear.comments, world.slack.messages])).not.toMatch(
      /user-\d|lookup|secret/,
    );
    expect(ticket.description).toContain("ToolError");
    const shared = (await withTicketInReview({ shareErrorText: true })).ticket.description;
    expect([shared.includes("lookup for"), shared.includes("secret")]).toEqual([true, false]);
  });

  it("shows a narrowed token or destination only its own agents", async () => {
    const other = await fakeSlack();
    const tokens = [
      { name: "all", role: "operator", token: "all" },
      { name: "billing", role: "operator", token: "billing", agents: ["billing"] },
    ];
    const { world } = await withTicketInReview({ tokens, chat: [{ ...other.config, agents: ["billing"] }] });
    const ask = (path) => fetch(world.server.url + path, { headers: { authorization: "Bearer billing" } });
    const [{ id }] = await world.findings();
    expect([
      (await ask(`/v1/findings/${id}`)).status,
      (await ask("/v1/triage/runs/2030-03-06")).status,
    ]).toEqual([403, 403]);
    expect((await (await ask("/v1/findings")).json()).items).toEqual([]);
    expect([other.messages.length, JSON.stringify(other.messages).includes("support")]).toEqual([3, false]);
  });
});

it("a finding whose ticket Linear did not close is listed as in review, above the closed ones", async () => {
  const world = await triageWorld();
  const { linear, server } = world;
  const ticketOf = (type) => world.tickets().find(({ title }) => title.includes(type));
  const types = ["AError", "BError", "CError"];
  const erringInTurn = (random, index) => erring(0.3, types[index % 3])(random);
  await world.day(() => world.serve(2000, () => ({})));
  await world.day(() => world.serve(2000, erringInTurn));
  // Closed findings are in the order of their ids, so this one would come last.
  const [last] = (await world.findings()).toSorted((left, right) => (left.id < right.id ? -1 : 1));
  for (const type of types) linear.move(ticketOf(type), type === last.error.type ? "In Review" : "Done");
  linear.intercept = (query, run) =>
    query.includes("issueUpdate") ? { body: { data: { issueUpdate: { success: false } } } } : run();
  await world.day(() => world.serve(2000, () => ({})));

  const firstPage = await server.get("/v1/findings?limit=1");
  expect(firstPage.items).toMatchObject([{ id: last.id, state: "in-review", unsentMove: "close" }]);
  expect(await world.findings(`?cursor=${firstPage.next}`)).toMatchObject([
    { state: "closed" },
    { state: "closed" },
  ]);
  expect(await world.findings("?state=in-review")).toMatchObject([{ id: last.id }]);
  expect(await world.findings("?state=closed")).toHaveLength(2);
});
