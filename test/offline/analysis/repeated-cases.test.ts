import { describe, expect, it } from "vitest";
import { seeded } from "../../../src/offline/simulation/random.ts";
import { asJsonLines, read } from "./read.ts";

const FILTERS = ["strict-match", "flexible-extract"];

/** For each variant and label in turn, a row for each of `count` numbers. */
function file(labels, fieldsOf, count = 60) {
  const random = seeded(1);
  const rows = ["old", "new"].flatMap((variant) =>
    labels.flatMap((label) =>
      Array.from({ length: count }, (_, number) => ({
        variant,
        score: Number(random() < 0.8),
        ...fieldsOf({ variant, label, number, pick: (list) => list[Math.floor(random() * list.length)] }),
      })),
    ),
  );
  return asJsonLines(rows);
}

const sample = ({ label, number }) => ({ doc_id: number, filter: label });

describe("refuses the rows of one case that a column tells apart", () => {
  const withOwnId = (row) => ({ ...sample(row), interactionId: `${row.variant} ${row.label} ${row.number}` });
  const withGaps = (row) => ({ ...sample(row), score: row.pick([null, ...new Array(15).fill(1)]) });
  const otherTask = file(
    ["none"],
    ({ label, number }) => ({ doc_id: `other ${number}`, filter: label }),
    300,
  );

  it.each([
    ["with no ids", file(FILTERS, sample)],
    ["with an id for each row", file(FILTERS, withOwnId)],
    ["with an id for each case", file(FILTERS, (row) => ({ ...sample(row), interactionId: row.number }))],
    ["with the case as the subject", file(FILTERS, sample), ["subject=doc_id"]],
    ["in pairs", file(FILTERS, sample), ["pair=doc_id"]],
    ["with some scores missing", file(FILTERS, withGaps)],
    ["after a task that has one row for each case", `${otherTask}\n${file(FILTERS, sample)}`],
    ["with more cases than are sampled", file(FILTERS, sample, 1500)],
  ])("%s", (_, content, columns = []) => {
    expect(() => read(content, { columns })).toThrow(
      /the column "filter" tells the scores apart.*--where filter=/,
    );
  });

  it("whatever the columns are called, until --where picks one", () => {
    const content = file(["streng", "locker"], ({ label, number }) => ({ Frage: `F${number}`, Art: label }));
    expect(() => read(content)).toThrow("Pick one with --where Art=streng");
    expect(read(content, { where: ["Art=streng"] })[0]).toHaveLength(60);
  });
});

it.each([
  ["a row for each judge", ({ label, number }) => ({ doc_id: number, judge: label, judge_model: label })],
  ["a language for each case", ({ label, number }) => ({ doc_id: `${label}${number}`, language: label })],
  ["a region for each reply", ({ number, pick }) => ({ user: number, region: pick(["eu", "us"]) })],
  [
    "users' questions and follow-ups",
    ({ variant, label, number }) => ({ user: variant + number, turn: label }),
  ],
  ["subjects that both variants served", ({ label, number }) => ({ subject: number, channel: label })],
  ["numbered attempts", ({ label, number }) => ({ doc_id: number, epoch: Number(label === "a") })],
  ["every language in every region", ({ label, number }) => ({ language: `l${number % 6}`, region: label })],
])("accepts %s", (_, fieldsOf) => {
  expect(read(file(["a", "b"], fieldsOf))[0]).toHaveLength(120);
});
