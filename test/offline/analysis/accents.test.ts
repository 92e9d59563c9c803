import { expect, it } from "vitest";
import { asJsonLines, read } from "./read.ts";

const ROWS = ["été", "hiver"].map((variant) => ({
  variant,
  qualité: 1,
  subject: "Zoé",
  interactionId: "réponse",
  judge: "sévère",
  category: "Réclamation",
  issues: "erroné",
  région: "Québec",
}));
const asCsv = (rows) => [Object.keys(rows[0]), ...rows.map(Object.values)].join("\n");
const escaped = (text) => text.replaceAll("\u0301", "\\u0301");

it.each([
  ["a CSV file", asCsv(ROWS).normalize("NFD"), "NFC"],
  ["JSON's escapes", escaped(asJsonLines(ROWS).normalize("NFD")), "NFC"],
  ["the options", asCsv(ROWS), "NFD"],
])("accents that are separate characters in %s make no other name", (_, content, formOfOptions) => {
  const typed = (...options) => options.map((option) => option.normalize(formOfOptions));
  const [interactions] = read(content, {
    variants: typed("été", "hiver"),
    columns: typed("score=qualité"),
    where: typed("région=Québec"),
  });
  expect(interactions).toMatchObject([
    { subject: "Zoé", scores: [{ judge: "sévère", category: "réclamation", issues: ["erroné"] }] },
  ]);
});

it("a category is one, however each row composes its accents", () => {
  const content = `variant,score,category\nold,1,café\nnew,1,${"café".normalize("NFD")}`;
  expect(read(content).map(([{ scores }]) => scores[0].category)).toEqual(["café", "café"]);
});
