import { expect, it } from "vitest";
import { createRecentLists } from "../../../src/integrations/kubernetes/workloads/recent-lists.ts";

const service = (resourceVersion) => ({ metadata: { namespace: "shop", name: "support", resourceVersion } });

/** `pass` gives the versions that a pass would see. The cluster's list is always the one in `cluster`. */
async function afterOnePass() {
  const clock = { time: 0, now: () => clock.time };
  const recent = createRecentLists(clock);
  const cluster = [service("1")];
  const pass = async () => {
    recent.dropIfStale();
    const list = await recent.get("Service", async () => [...cluster]);
    return list.map(({ metadata }) => metadata.resourceVersion);
  };
  await pass();
  cluster[0] = service("9");
  return { clock, recent, pass };
}

it("a list is not read again for the echo of its own write, even one that comes before the answer", async () => {
  const { recent, pass } = await afterOnePass();
  recent.noteWatched(service("2").metadata, false);
  recent.noteCreated("Service", service("2"));
  expect(await pass()).toEqual(["1", "2"]);
});

it.each([
  ["someone's edit", ({ recent }) => recent.noteWatched(service("9").metadata, false)],
  ["a deletion", ({ recent }) => recent.noteWatched(service("1").metadata, true)],
  ["half a minute", ({ clock }) => Object.assign(clock, { time: 30_000 })],
  ["a call to forget", ({ recent }) => recent.forget()],
])("a list is read again after %s", async (_, change) => {
  const parts = await afterOnePass();
  expect(await parts.pass()).toEqual(["1"]);
  change(parts);
  expect(await parts.pass()).toEqual(["9"]);
});
