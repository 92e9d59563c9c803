import { expect, it } from "vitest";
import {
  GOOGLE_ISSUER,
  groupsInAccessToken,
  isGrantedTo,
  personOf,
  whyNoRole,
} from "../../../src/integrations/oidc/person.ts";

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

const config = { issuer: "https://login.example.com", groupsClaim: "groups" };
const verified = { email: "Kim@Example.com", email_verified: true };

it.each([
  [verified, config.issuer, [true, true]],
  [{ email: "kim@example.com", xms_edov: true }, config.issuer, [true, true]],
  [{ email: "kim@example.com" }, config.issuer, [false, false]],
  [{ ...verified, email_verified: false }, config.issuer, [false, false]],
  [{ ...verified, email: "\u212aim@example.com" }, config.issuer, [false, true]],
  [{ ...verified, email: "kim@example.com@evil.example" }, config.issuer, [false, false]],
  [{ ...verified, email: "kim@sub.example.com" }, config.issuer, [false, false]],
  [{ ...verified, hd: "example.com" }, GOOGLE_ISSUER, [true, true]],
  [verified, GOOGLE_ISSUER, [true, false]],
])("%j from %s has a role by email and by domain: %j", (claims, issuer, expected) => {
  const person = personOf({ sub: "u1", ...claims }, { ...config, issuer });
  const grants = [{ email: "kim@example.COM" }, { domain: "example.com" }];
  expect(grants.map((grant) => isGrantedTo(grant, person))).toEqual(expected);
});

it.each([
  ["realm_access.roles", { realm_access: { roles: ["release"] } }],
  ["https://example.com/groups", { "https://example.com/groups": ["release"] }],
])("the groups are read from %s", (groupsClaim, claims) => {
  expect(personOf(claims, { ...config, groupsClaim }).groups).toEqual(["release"]);
});

it("a refusal says when Entra has left the groups out", () => {
  const why = (claims) => whyNoRole(claims, { ...config, roles: [{ group: "release" }] });
  expect(why({ _claim_names: { groups: "src1" } })).toContain("left its groups out");
  expect(why({})).toContain("sent no groups");
});

it("an access token gives groups only if it is of the same person and provider", () => {
  const person = { iss: config.issuer, sub: "u1" };
  const tokenOf = (claims) =>
    `e30.${Buffer.from(JSON.stringify({ ...claims, groups: ["release"] })).toString("base64url")}.x`;
  const tokens = [
    tokenOf(person),
    tokenOf({ ...person, sub: "u2" }),
    tokenOf({ ...person, iss: "other" }),
    "opaque",
  ];
  expect(tokens.map((token) => groupsInAccessToken(token, person, config))).toEqual([
    ["release"],
    undefined,
    undefined,
    undefined,
  ]);
});
