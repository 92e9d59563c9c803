import { expect, it, vi } from "vitest";
import { parseYaml } from "../../../src/core/parsing/yaml.ts";
import { configSchema } from "../../../src/server/config.ts";

const SECRET = "Zebra9Secret";
const LAYOUTS = [
  (entry) => `tokens:\n  - { name: ci, role: operator, ${entry} }`,
  (entry) => `tokens:\n  - { ${entry}, name: ci, role: operator }`,
  (entry) => `tokens:\n  - name: ci\n    role: operator\n    ${entry}\n`,
  (entry) => `tokens:\n  - ${entry}\n    name: ci\n    role: operator\n`,
  (entry) => `tokens:\n  - ${entry}\n`,
  (entry) => `${entry}\n`,
];
const SEPARATORS = [":", ": ", "=", " ", " = ", ":\n", ": x,", ": x: "];
const STARTS = ["", ..."*&!|>%@`#?-[]{}'\"\\,", "!!", "{{", '"\\', '"\\x', '"\\U', "!x!", "!<", "? "];
const ENDS = ["", ":", ": x", "}", "}}", '"', "]"];

it("however a secret's line is mistyped, no message or warning quotes the secret", () => {
  const warn = vi.spyOn(process, "emitWarning");
  const quoted = [];
  let refused = 0;
  for (const layout of LAYOUTS) {
    for (const start of SEPARATORS.flatMap((separator) => STARTS.map((one) => separator + one))) {
      for (const end of ENDS) {
        // A word with a colon of its own is a key, and is rightly named as an unknown one.
        if (/[\n,{]/.test(start) && end.startsWith(":")) continue;
        const text = layout(`token${start}${SECRET}${end}`);
        try {
          parseYaml({ name: "scoregate.yaml", text, env: {} }, configSchema);
        } catch ({ message }) {
          refused++;
          if (message.includes(SECRET.slice(1, 5))) quoted.push([text, message]);
        }
      }
    }
  }
  expect([quoted.slice(0, 8), warn.mock.calls]).toEqual([[], []]);
  expect(refused).toBeGreaterThan(5000);
});

it.each([
  [`token:${SECRET}`, "scoregate.yaml:2: A key has no value. Put a space after its colon"],
  [`token: *${SECRET}`, "scoregate.yaml:2: YAML reads what begins with * as an alias"],
])("%s is refused with its line and its cause", (entry, message) => {
  expect(() => parseYaml({ name: "scoregate.yaml", text: LAYOUTS[0](entry) }, configSchema)).toThrow(message);
});

it("an alias that has an anchor is still followed", () => {
  const text = "tokens:\n  - { name: &who ci, role: operator, token: *who }";
  expect(parseYaml({ name: "scoregate.yaml", text }, configSchema).tokens[0].token).toBe("ci");
});
