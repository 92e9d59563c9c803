import { expect, it } from "vitest";
import { makeControl } from "../../../../src/core/measure/judging/make-control.ts";
import { TRANSCRIPT_LENGTH } from "../../../../src/core/measure/transcript/shorten.ts";
import { seeded } from "../../../../src/offline/simulation/random.ts";

const user = (text) => ({ role: "user", text });
const assistant = (text) => ({ role: "assistant", text });
const chat = (request, reply) => [user(request), assistant(reply)];
const many = (make, count = 21) => Array.from({ length: count }, (_, index) => make(index));

const controlsOf = (transcripts) =>
  transcripts
    .map((real) =>
      makeControl(
        real,
        transcripts.filter((other) => other !== real),
      ),
    )
    .filter((control) => control !== null);

const aboutOrder = (order) => chat(`Where is order ${order}?`, `Your order ${order} ships today.`);

it("a control keeps the conversation up to the last request, and takes all of another's reply, with its tools", () => {
  const earlier = [{ role: "system", text: "Be brief." }, ...chat("Hello", "Hi")];
  const replyOn = (order) => [
    assistant(`{"call":1,"tool":"track","input":${order}}`),
    { role: "tool", text: '{"resultOf":1,"output":"today"}' },
    assistant("Today."),
  ];
  const others = many((order) => [
    ...chat("Hey", "Yes?"),
    user(`Track ${order + 100}`),
    ...replyOn(order + 100),
  ]);
  expect(makeControl([...earlier, user("Track 7"), ...replyOn(7)], others)).toEqual([
    ...earlier,
    user("Track 7"),
    ...replyOn(100),
  ]);
});

const kanji = (index) => String.fromCodePoint(...many((place) => 0x4e00 + 10 * index + place, 8));

it.each([
  ["come from a template, and repeat a detail of the request", aboutOrder],
  ["share no word with their requests", (index) => chat(`Translate word${index}`, `mot${index}`)],
  ["are in a script with no spaces", (index) => chat(`質問${kanji(index)}`, `回答${kanji(index + 50)}`)],
  ["answer five requests that recur", (index) => aboutOrder(index % 5)],
  ["follow a long preamble", (index) => chat(`${"Read this. ".repeat(500)} word${index}`, `mot${index}`)],
])("replies that %s all make controls, and none keeps its own", (_, make) => {
  const transcripts = many(make);
  const controls = controlsOf(transcripts);
  expect(controls).toHaveLength(transcripts.length);
  for (const control of controls) expect(transcripts).not.toContainEqual(control);
});

it.each([
  ["are all the same", (index) => chat(`Log entry ${index}`, "Done.")],
  [
    "differ by a number that the user never gave",
    (index) => chat(`Fault ${index}`, `Ticket ${index + 900} is open.`),
  ],
  [
    "are the same in a script with no spaces",
    (index) => chat(kanji(index), `${kanji(index + 50)[0]}承知いたしました`),
  ],
  ["all answer the same request", (index) => chat("Tell me a joke", `joke${index}`)],
  ["are empty", (index) => chat(`Question ${index}`, "")],
  ["have no request", (index) => [assistant(`report${index}`)]],
])("replies that %s make no control", (_, make) => {
  expect(controlsOf(many(make))).toEqual([]);
});

it("replies from a handful of stock phrases make no control, even the rare ones", () => {
  const phrases = ["Done.", "All set!", "Noted, thanks.", "Got it.", "Will do.", "Saved."];
  const random = seeded(3);
  const pick = () => phrases[Math.floor(random() ** 2 * phrases.length)];
  const controls = many(() => controlsOf(many((index) => chat(`Log entry ${index}`, pick()))), 100);
  expect(controls.flat()).toEqual([]);
});

it("too few transcripts make no control", () => {
  expect([10, 11].map((count) => controlsOf(many(aboutOrder, count)).length)).toEqual([0, 11]);
});

it("a control is no longer than a transcript may be", () => {
  const long = "word ".repeat(10_000);
  const others = many((index) => chat(`Order ${index}`, `Order ${index} ${long}`));
  const control = makeControl(chat(`${long} order 99`, "Order 99"), others);
  expect(control.map(({ text }) => text).join("").length).toBeLessThan(TRANSCRIPT_LENGTH);
});
