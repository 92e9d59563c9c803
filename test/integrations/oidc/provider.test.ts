import { expect, it } from "vitest";
import { personOf } from "../../../src/integrations/oidc/provider.ts";

const nameWith = (email_verified) =>
  personOf({ sub: "u1", email: "boss@example.com", email_verified }, { groupsClaim: "groups" }).name;

it.each([false, "false", "False", 0, "", "no"])(
  "an address whose email_verified is %j names nobody",
  (claim) => {
    expect(nameWith(claim)).toBe("User (u1)");
  },
);

it.each([true, "true", undefined])("an address whose email_verified is %j names its person", (claim) => {
  expect(nameWith(claim)).toBe("boss@example.com");
});
