import { expect, it } from "vitest";
import { erring, triageWorld } from "./world.ts";

const refusing = (mutation) => (query, run) =>
  query.includes(mutation) ? { status: 400, body: { errors: [{ message: "Not allowed" }] } } : run();

it("a finding whose ticket was dismissed is left alone, and says so, until the ticket is sent after all", async () => {
  const world = await triageWorld();
  const day = () => world.day(() => world.serve(300, erring(0.3)));
  world.linear.intercept = refusing("issueCreate");
  await day();
  await world.server.post("/v1/jobs/dismiss", {});
  world.linear.intercept = refusing("nothing");
  expect((await day()).notable).toMatchObject([{ whyNot: "its ticket was dismissed" }]);
  expect(await world.findings()).toMatchObject([{ state: "left-alone", ticket: null }]);

  const { items } = await world.server.get("/v1/jobs?state=dismissed");
  await world.server.post(`/v1/jobs/${items.find(({ kind }) => kind === "linear").id}/retry`, {});
  await world.server.delivered();
  await day();
  expect(await world.findings()).toMatchObject([{ state: "open", whyNotFiled: null }]);
});

it("a close that was dismissed is not taken for a person's reopening, and is not tried again", async () => {
  const world = await triageWorld();
  const day = (share) => world.day(() => world.serve(300, erring(share)));
  await day(0.3);
  world.linear.move(world.tickets()[0], "In Review");
  world.linear.intercept = refusing("issueUpdate");
  await day(0);
  await world.server.post("/v1/jobs/dismiss", {});
  await day(0);
  const [{ events }] = await world.findings();
  expect(events.map(({ kind }) => kind)).toEqual(["opened", "verified", "left-alone"]);
});
