import { expect, it } from "vitest";
import { createRedactor, secretsOfVariables } from "../../../src/core/input/secrets.ts";

const redactorOf = (variables) => createRedactor(secretsOfVariables(variables));
const label = (name) => `\${${name}}`;

it("a secret is hidden however a program spells it", () => {
  const value = 'k3y/"with" $& more';
  const spellings = [
    value,
    JSON.stringify(value).slice(1, -1),
    encodeURIComponent(value),
    btoa(value).replace(/=+$/, ""),
  ];
  expect(spellings.map(redactorOf({ KEY: value }))).toEqual(spellings.map(() => label("KEY")));
});

it("an address's password and a key's lines are hidden on their own", () => {
  const redact = redactorOf({
    URL: "postgres://app:p%40ss+word@db/app",
    PEM: "BEGIN\nAAAABBBBCCCCDDDDEEEE\nEND",
  });
  expect(redact("p@ss+word p%40ss+word AAAABBBBCCCCDDDDEEEE END")).toBe(
    `${label("URL")} ${label("URL")} ${label("PEM")} END`,
  );
});

it.each(["", "a:", "api:", "user:x"])(
  "a secret is hidden in the base64 of a header that has %j before it",
  (start) => {
    const hidden = redactorOf({ KEY: "sk-Live9xZebra42" })(btoa(`${start}sk-Live9xZebra42:`));
    expect(hidden.split(label("KEY")).map(({ length }) => length <= start.length * 2 + 4)).toEqual([
      true,
      true,
    ]);
  },
);

it("a flag or a small number is no secret", () => {
  expect(redactorOf({ DEBUG: "true", WORKERS: "2" })("200 is true")).toBe("200 is true");
});
