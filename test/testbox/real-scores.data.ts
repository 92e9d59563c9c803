import { describe, expect, it } from "vitest";
import { decideReplay } from "../../src/core/prove/replay/decide-replay.ts";
import { seeded } from "../../src/offline/simulation/random.ts";
import { replayRule } from "../../src/testbox/replay/rule.ts";
import { JUDGE_SCORES, lacksData, realReplies } from "../support/data.ts";
import { NUMBER_JUDGE, replayOf, serviceRepository, serviceWith } from "./service.ts";

const BASELINE = "claude-3-5-sonnet-20240620";

const meansOf = (model) =>
  Object.fromEntries(
    realReplies(model).map(({ item, scores }) => [
      item,
      scores.reduce((sum, { score }) => sum + score, 0) / scores.length,
    ]),
  );

describe.skipIf(lacksData(JUDGE_SCORES))("on real judge scores", () => {
  it.each([
    ["gpt-4o-2024-11-20", -0.0188, 0.0389, "passed", 0],
    ["gpt-4o-2024-05-13", 0.0859, 0.0401, "unclear", 3],
    ["gpt-4o-mini", 0.2057, 0.0446, "failed", 1],
    ["claude-3-haiku-20240307", 0.4339, 0.0535, "failed", 1],
  ])("a replay of %s, and analyze, find a drop of %d ± %d", async (model, drop, se, result, code) => {
    const cases = Object.keys(meansOf(BASELINE)).map((id) =>
      JSON.stringify({ id, messages: [{ role: "user", content: id }] }),
    );
    const service = serviceWith(
      "return { content: String(scores[JSON.parse(body).messages[0].content]) };",
      'const scores = JSON.parse((await import("node:fs")).readFileSync("scores.json"));',
    );
    const files = {
      "cases.jsonl": cases.join("\n"),
      "judge.mjs": NUMBER_JUDGE,
      "scores.json": meansOf(BASELINE),
    };
    const repository = serviceRepository(service, [replayOf()], {}, files);
    repository.write({ "scores.json": meansOf(model) });
    const figures = { pairs: 320, drop: expect.closeTo(drop, 3.9), se: expect.closeTo(se, 3.9) };
    expect(await repository.json(["prove", "--against", "main"])).toMatchObject({
      code,
      checks: [{ outcome: result, replay: { test: figures } }],
    });

    const rows = [BASELINE, model].flatMap((variant) =>
      realReplies(variant).flatMap(({ item, scores }) =>
        scores.map(({ judge, score }) => [variant, item, judge, score].join()),
      ),
    );
    repository.write({ "export.csv": `variant,item,judge,score\n${rows.join("\n")}` });
    const args = [
      "analyze",
      "export.csv",
      "--baseline",
      BASELINE,
      "--canary",
      model,
      "--column",
      "pair=item",
    ];
    expect(await repository.json(args)).toMatchObject({ code, verdict: result, ...figures });
  });

  it.each([10, 30, 40, 60, 100, 320, 1000])(
    "equal variants fail at most one in twenty replays of %i cases",
    (count) => {
      // Each side takes either model's real score for an item, by a coin, so neither is better.
      const [one, other] = [meansOf(BASELINE), meansOf("gpt-4o-mini")];
      const items = Object.keys(one);
      const random = seeded(count);
      const drawCase = (_, index) => {
        const item = items[Math.floor(random() * items.length)];
        const [before, after] = random() < 0.5 ? [one, other] : [other, one];
        return {
          id: String(index),
          before: { kind: "scored", score: before[item] },
          after: { kind: "scored", score: after[item] },
        };
      };
      const fails = () =>
        decideReplay(Array.from({ length: count }, drawCase), replayRule({})).result === "failed";
      const share = Array.from({ length: 2000 }, fails).filter(Boolean).length / 2000;
      expect(share).toBeLessThanOrEqual(0.05);
    },
  );
});
