import { expect, it } from "vitest";
import { newInteraction } from "../../../../src/core/measure/evidence/interaction.ts";
import { detect } from "../../../../src/core/report/findings/detect.ts";
import { steadyOnset } from "../../../../src/core/report/findings/onset.ts";
import { startSummary } from "../../../../src/core/report/findings/traffic-summary.ts";
import { DAY, HOUR, MINUTE } from "../../../../src/core/time/duration.ts";
import { seeded } from "../../../../src/offline/simulation/random.ts";

it("a rise from a usual rate is dated to its hour, at whatever time triage runs", () => {
  const roseAt = 5 * DAY + 15 * HOUR;
  const random = seeded(1);
  const replies = Array.from({ length: 7 * 24 * 60 }, (_, minute) => {
    const at = minute * MINUTE;
    const errors = random() < (at < roseAt ? 0.02 : 0.3) ? [{ cluster: { id: "c" } }] : [];
    return { ...newInteraction(`i${minute}`, at), variant: "v1", errors };
  });
  const period = (from) => {
    const summary = startSummary({ min: 1, max: 4 });
    for (const reply of replies)
      if (reply.servedAt >= from && reply.servedAt < from + DAY) summary.count(reply);
    return { from, summary: summary.finish() };
  };
  const beganAt = (now) =>
    detect(
      [1, 2, 3, 4, 5].map((days) => period(now - days * DAY)),
      "error\nc",
    ).beganAt;
  const runs = [6, 11, 23, 26, 33].map((hours) => roseAt + hours * HOUR + 7 * MINUTE);
  for (const now of runs) expect(Math.floor(beganAt(now) / HOUR)).toBe(roseAt / HOUR);
});

it("a start that is known moves only for a new rise", () => {
  expect([
    steadyOnset(10 * DAY, 10 * DAY + HOUR, true),
    steadyOnset(10 * DAY, 20 * DAY, false),
    steadyOnset(10 * DAY, 20 * DAY, true),
  ]).toEqual([10 * DAY, 10 * DAY, 20 * DAY]);
});
