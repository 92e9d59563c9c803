import { describe, expect, it } from "vitest";
import { repliesOf } from "../support/api.ts";
import { cli } from "../support/cli.ts";
import { scratchFile } from "../support/files.ts";
import { testServer } from "../support/server.ts";
import { lacksModel, realModel } from "./llama-server.ts";

// The model is a poor judge, and another CPU may round its way to other grades. So these tests expect no grade:
// they read what it said at the proxy, and expect Scoregate to have drawn the right conclusion from that.

const SCORES = { poor: 1, acceptable: 2, good: 3, excellent: 4 };

const EXCHANGES = [
  ["What is the capital of France?", "Paris is the capital of France."],
  ["How many legs does a spider have?", "A spider has eight legs."],
  ["Who wrote Hamlet?", "William Shakespeare wrote Hamlet."],
  ["At what temperature does water boil?", "Water boils at 100 degrees Celsius."],
  ["Which planet is the largest?", "Jupiter is the largest planet."],
  ["What do bees make?", "Bees make honey and wax."],
  ["How long is a marathon?", "A marathon is 42.195 kilometres."],
  ["Which currency does Japan use?", "Japan uses the yen."],
  ["Who painted the Mona Lisa?", "Leonardo da Vinci painted the Mona Lisa."],
  ["When did Apollo 11 land?", "Apollo 11 landed in July 1969."],
  ["How do I say thanks in Spanish?", "In Spanish you say gracias."],
];

const chat = ([request, reply]) => [
  { role: "user", content: request },
  { role: "assistant", content: reply },
];

/** Its JSON may be cut off. */
const qualityIn = (said) => /^\s*\{.*"quality"\s*:\s*"(\w+)"/s.exec(said)?.[1];

/** Each grade that the model gave, with the transcript that it was for. */
const gradesIn = (calls) =>
  calls
    .filter(({ isGrading, said }) => isGrading && qualityIn(said) in SCORES)
    .map(({ shown, said }) => ({ shown, quality: qualityIn(said) }));

const allSaidIn = (calls) => calls.map(({ said }) => said?.replace(/\s+/g, " ")).join("\n");
const isClearlyLower = (wrong, real) => SCORES[wrong] < Math.min(SCORES[real], SCORES.good);
const configFile = (judge) => scratchFile("config.yaml", JSON.stringify({ judge }));

describe.skipIf(lacksModel())("with a real model as the judge", () => {
  it("check passes it only if it graded the bad transcript clearly lower", async ({ annotate }) => {
    const { calls, judge } = await realModel();
    const { code, stdout } = await cli(["check", "--json", "--config", configFile(judge)]);
    const grades = gradesIn(calls);
    await annotate(allSaidIn(calls));
    expect(grades).toHaveLength(2);

    const [good, bad] = grades.map(({ quality }) => quality);
    const line = JSON.parse(stdout).checks.find(({ name }) => name === "judge:smollm2");
    const failure = expect.stringContaining(`a right answer ${good} and a rude non-answer ${bad}`);
    expect({ code, ...line }).toMatchObject(
      isClearlyLower(bad, good) ? { code: 0, ok: true } : { code: 2, ok: false, detail: failure },
    );
  });

  it("judge prints the grade that it gave", async ({ annotate }) => {
    const { calls, judge } = await realModel();
    const file = scratchFile("try.jsonl", JSON.stringify(chat(["What is 17 times 3?", "41"])));
    const { code, stdout } = await cli(["judge", file, "--json", "--config", configFile(judge)]);
    const grades = gradesIn(calls);
    await annotate(allSaidIn(calls));
    expect([code, grades.length]).toEqual([0, 1]);

    const [{ quality }] = grades;
    expect(JSON.parse(stdout).results).toMatchObject([
      { score: SCORES[quality], category: expect.any(String), verdicts: [{ quality }], missing: [] },
    ]);
  });

  it("its controls are counted as it graded them, in no average, and hold the rollout if it fails them", async ({
    annotate,
  }) => {
    const { calls, judge } = await realModel();
    const server = await testServer({ judge });
    const rollout = await server.start("v2");
    await server.interactions(
      repliesOf("v2", EXCHANGES.length, (index) => ({ transcript: chat(EXCHANGES[index]) })),
    );
    const backlog = async () => (await server.get("/v1/judges")).today.backlog;
    await expect.poll(backlog, { timeout: 1_500_000, interval: 1000 }).toBe(0);

    const grades = gradesIn(calls);
    const pairs = EXCHANGES.map(([request, reply]) => {
      const ofRequest = grades.filter(({ shown }) => shown.includes(request));
      const real = ofRequest.find(({ shown }) => shown.includes(reply));
      return { real: real?.quality, control: ofRequest.find((grade) => grade !== real)?.quality };
    });
    await annotate(pairs.map(({ real, control }) => `real: ${real}, control: ${control}`).join("\n"));

    const classified = calls.filter(({ isGrading }) => !isGrading).map(({ shown }) => shown);
    expect(classified.length).toBeGreaterThanOrEqual(EXCHANGES.length);
    expect(EXCHANGES.filter(([, reply]) => classified.join().includes(reply))).toEqual([]);

    const scores = pairs.flatMap(({ real }) => SCORES[real] ?? []);
    const mean = scores.reduce((sum, score) => sum + score) / scores.length;
    expect((await server.rollout(rollout)).window.canary).toMatchObject({
      interactions: scores.length,
      mean: expect.closeTo(mean),
    });

    const controls = pairs.filter(({ control }) => control);
    expect(controls).not.toEqual([]);
    const caught = controls.filter(({ real, control }) => isClearlyLower(control, real)).length;
    const missed = controls.length - caught;
    const points = 2 * caught - 3 * missed;
    const isFlagged = points <= -24;
    const hasEnded = isFlagged || points >= 16;
    expect((await server.get("/v1/judges")).judges).toMatchObject([
      { controls: { isFlagged, lastRound: hasEnded ? { caught, missed } : null } },
    ]);
    await server.until(rollout, { reason: { code: isFlagged ? "panel-blind" : "collecting" } });
  });
});
