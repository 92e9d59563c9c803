import fc from "fast-check";
import { expect, it } from "vitest";
import { createRedactor, secretsOfVariables } from "../../../src/core/text/secrets.ts";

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

const ENCODERS = {
  "JSON with escaped slashes": (text) => JSON.stringify(text).slice(1, -1).replaceAll("/", "\\/"),
  "JSON in ASCII": (text) =>
    text.replace(/[^\w ]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`),
  "JSON in JSON": (text) => JSON.stringify(JSON.stringify(text).slice(1, -1)).slice(1, -1),
  URLSearchParams: (text) => new URLSearchParams({ q: text }).toString().slice(2),
  encodeURI,
  "a URL in a URL": (text) => encodeURIComponent(encodeURIComponent(text)),
  "a URL in lower case": (text) => encodeURIComponent(text).replace(/%../g, (code) => code.toLowerCase()),
  HTML: (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll("'", "&#039;"),
  "base64 in a URL": (text) => encodeURIComponent(Buffer.from(text).toString("base64").replace(/=+$/, "")),
  base64url: (text) => Buffer.from(text).toString("base64url"),
};

it.each(Object.entries(ENCODERS))("any secret is hidden when it is written as %s", (_, encode) => {
  const middle = fc.string({ unit: fc.constantFrom(..."ab1 /\\\"'&<+=%~!*(:@?#ü😀\t"), maxLength: 20 });
  fc.assert(
    fc.property(middle, (text) => {
      const value = `Start${text}End`;
      expect(redactorOf({ KEY: value })(`[ ${encode(value)} ]`)).toBe(`[ ${label("KEY")} ]`);
    }),
    { seed: 23, numRuns: 200 },
  );
});

it("a secret of 50 KB is hidden, and one of backslashes alone does not stall the search", () => {
  const long = "a/b+c ".repeat(9000);
  expect(redactorOf({ KEY: long })(encodeURIComponent(long))).toBe(label("KEY"));
  const text = "\\".repeat(2000);
  expect(redactorOf({ KEY: `${"\\".repeat(30)}/x` })(text)).toBe(text);
});

it("of two long secrets that begin alike, each is hidden whole", () => {
  const [first, second] = ["AAAAAAA", "BBBB"].map((signature) => `${"eyJhbGci".repeat(40)}.${signature}`);
  expect(redactorOf({ A: first, B: second })(`${second} ${first}`)).toBe(`${label("B")} ${label("A")}`);
});
