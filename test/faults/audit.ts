import { sum } from "simple-statistics";
import { expect } from "vitest";
import { STEADY, WEIGHTS } from "./load.ts";

const SUBJECT_CAP = 20;

/** Ends the load, and compares what the server and the outside services hold with the load's own books. */
export async function audit(load, { linear, slack }) {
  const steadyId = await load.finish();
  const { books, call } = load;
  await auditRecords(load, steadyId);
  for (const rollout of books.rollouts) await auditSteps(load, rollout);

  await expect
    .poll(async () => (await call("/v1/jobs?state=pending")).items, { timeout: 180_000 })
    .toEqual([]);
  expect((await call("/v1/jobs?state=failed")).items).toEqual([]);
  const aborted = books.rollouts.filter(({ failsAt }) => failsAt);
  expect(aborted.length).toBeGreaterThan(0);
  expect(linear.issues.length).toBe(aborted.length);
  for (const { id } of aborted) {
    const { ticket } = await call(`/v1/rollouts/${id}`);
    const filed = linear.issues.filter(({ description }) => description.includes(id));
    expect(filed.map(({ identifier }) => identifier)).toEqual([ticket.identifier]);
    expect(JSON.stringify(slack.messages)).toContain(id);
  }
  console.log(
    `${books.replies.length} replies, ${books.rollouts.length} rollouts, ${aborted.length} tickets; ` +
      `${books.unanswered} requests unanswered, ${books.refused} refused`,
  );
}

async function auditRecords({ books: { replies, scores }, call }, id) {
  const armOf = (variant) => {
    const own = replies.flatMap((reply, index) =>
      reply.variant === variant ? { ...reply, ...scores[index] } : [],
    );
    const sizes = new Map();
    for (const { subject } of own) sizes.set(subject, (sizes.get(subject) ?? 0) + 1);
    const weights = own.map(({ subject }) => Math.min(1, SUBJECT_CAP / sizes.get(subject)));
    const mean = sum(own.map(({ score }, index) => score * weights[index])) / sum(weights);
    return { interactions: own.length, subjects: sizes.size, mean: expect.closeTo(mean, 9) };
  };
  expect((await call(`/v1/rollouts/${id}`)).window).toMatchObject({
    baseline: armOf("v1"),
    canary: armOf("v2"),
  });

  // A record that was lost would be accepted now.
  for (const [route, records] of Object.entries({ interactions: replies, scores })) {
    for (let start = 0; start < records.length; start += 1000) {
      const batch = records.slice(start, start + 1000);
      expect(await call(`${STEADY}/${route}`, batch)).toMatchObject({
        accepted: 0,
        duplicates: batch.length,
      });
    }
  }
}

async function auditSteps({ call }, { id, failsAt }) {
  const { items } = await call(`/v1/rollouts/${id}/decisions`);
  const tested = WEIGHTS.slice(0, failsAt ?? WEIGHTS.length);
  const verdicts = items.filter(({ kind }) => kind === "advanced" || kind === "aborted");
  expect(verdicts).toMatchObject(
    tested.map((_, index) => ({
      kind: index + 1 === failsAt ? "aborted" : "advanced",
      numbers: { step: index + 1, baseline: { interactions: 200 }, canary: { interactions: 200 } },
    })),
  );
  expect(items.filter(({ kind }) => kind === "promoted").length).toBe(failsAt ? 0 : 1);
  expect(items.filter(({ kind }) => kind === "applied").map(({ weight }) => weight)).toEqual(tested);
}
