import { expect, it } from "vitest";
import { toIso } from "../../src/core/time/duration.ts";
import { testClock } from "../support/clock.ts";
import { tablesHolding } from "../support/database.ts";
import { testServer } from "../support/server.ts";
import { recordedIn, restore, runSql } from "./fixture.ts";

it.each(["008", "009"])(
  "what format %s held of an interaction is erased after that has gone",
  async (name) => {
    const { time, answers } = recordedIn(name);
    const database = await restore(name);
    const server = await testServer({ database }, { clock: testClock(toIso(time)) });
    const finding = Object.values(answers).find(({ examples, rolloutId }) => examples?.length && !rolloutId);
    const [, transcriptId] = /transcripts\/(\w+)/.exec(Object.keys(answers).join());
    const [keptCase] = answers["/v1/agents/support/cases"].items;
    const held = [
      ["support", finding.examples[0]],
      ["sales", transcriptId],
      ["support", keptCase.id],
    ];
    const subjects = [];
    for (const [agent, id] of held)
      subjects.push((await server.get(`/v1/agents/${agent}/interactions/${id}`)).subject);
    await runSql(database, "delete from interactions");

    const anyId = new RegExp(`"(${held.map(([, id]) => id).join("|")})\\\\?"`);
    expect(await tablesHolding(database, anyId)).toEqual(
      expect.arrayContaining(["cases", "findings", "transcripts"]),
    );
    for (const subject of subjects) await server.post("/v1/erasures", { subject });
    expect(await tablesHolding(database, anyId)).toEqual([]);
  },
);
