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

it("a flag or a small number is no secret", () => {
  expect(redactorOf({ DEBUG: "true", WORKERS: "2" })("200 is true")).toBe("200 is true");
});
