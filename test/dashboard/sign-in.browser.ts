import { describe, expect, it } from "vitest";
import { apiAt } from "../support/api.ts";
import {
  alert,
  heading,
  keepPicture,
  SIZES,
  signIn,
  table,
  textsOutOfSight,
  useBrowser,
} from "../support/browser.ts";
import { identityProvider, tlsProxy } from "../support/identity.ts";
import { freePort } from "../support/port.ts";
import { testServer } from "../support/server.ts";

const open = useBrowser();
const tokens = [{ name: "on-call", role: "operator", token: "operator-secret" }];
const PEOPLE = {
  lead: { name: "Release lead", email: "lead@example.com", groups: ["staff", "release"] },
  seller: { email: "seller@example.com", groups: ["sales"] },
  both: { name: "Sales lead", groups: ["staff", "sales-leads"] },
  mailed: { email: `${"a-very-long-address".repeat(4)}@Example.org`, email_verified: true },
  nested: { name: "Realm user", realm_access: { roles: ["release"] } },
  guest: { name: "Guest", groups: [] },
};
const roles = [
  { group: "staff", role: "viewer" },
  { group: "release", role: "operator" },
  { group: "sales", role: "viewer", agents: ["sales"] },
  { group: "sales-leads", role: "operator", agents: ["sales"] },
  { domain: "example.org", role: "viewer" },
];

/** Two replicas, which the proxy takes in turn. */
async function behindTls(oidcChanges, providerSettings) {
  const port = await freePort();
  const publicUrl = `https://127.0.0.1:${port}`;
  const oidc = { ...(await identityProvider(publicUrl, PEOPLE, providerSettings)), roles, ...oidcChanges };
  const server = await testServer({ publicUrl, tokens, oidc });
  const other = await testServer(
    { publicUrl, tokens, oidc, database: server.database },
    { clock: server.clock },
  );
  await tlsProxy(
    port,
    [server, other].map(({ url }) => new URL(url).port),
  );
  const visit = (url = publicUrl, size = {}) =>
    open(url, { ...size, ignoreHTTPSErrors: true, otherOrigin: oidc.issuer });
  const logs = () => [...server.logs, ...other.logs].join();
  return { server, oidc, publicUrl, visit, logs };
}

async function signInAs(page, login) {
  await page.getByRole("link", { name: "Sign in with" }).click();
  await page.getByLabel("Login").fill(login);
  await page.keyboard.press("Enter");
}

async function abort(page) {
  await page.getByRole("button", { name: "Abort" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Abort" }).click();
  await heading(page, "v2 was rolled back by hand.");
}

const sessionCookie = async (page) =>
  (await page.context().cookies()).find(({ name }) => name === "scoregate_session");

it("with two replicas behind a TLS proxy, a person signs in at the provider, comes back to the link, and acts in their own name", async () => {
  const { server, visit } = await behindTls();
  const rollout = await server.start("v2");
  const page = await visit(rollout.url);
  await page.getByLabel("Token").waitFor();
  await keepPicture(page, "sign-in");
  await signInAs(page, "lead");
  await abort(page);
  expect((await server.decisions(rollout)).at(-1).actor).toBe("Release lead (lead@example.com)");

  const cookie = await sessionCookie(page);
  expect(cookie).toMatchObject({ secure: true, httpOnly: true });
  await page.getByRole("button", { name: "Sign out" }).click();
  await heading(page, "Sign in");
  expect(
    (await fetch(`${server.url}/v1/session`, { headers: { cookie: `${cookie.name}=${cookie.value}` } }))
      .status,
  ).toBe(401);
});

it("behind a TLS proxy, a token signs in and acts too", async () => {
  const { server, visit } = await behindTls();
  const page = await visit((await server.start("v2")).url);
  await signIn(page, "operator-secret");
  await abort(page);
  expect((await sessionCookie(page)).secure).toBe(true);
});

it("a group gives its role over its agents, until a reload takes that away", async () => {
  const { server, oidc, visit } = await behindTls();
  await server.start("v2");
  await apiAt(server.url, { agent: "sales", token: "operator-secret" }).start("v2");
  const page = await visit();
  await signInAs(page, "seller");
  await expect.poll(() => table(page, "Agents").getByRole("link").allInnerTexts()).toEqual(["sales", "v2"]);
  expect(await page.locator("header").innerText()).toMatch(/seller@example.com.*viewer/);

  await server.reload({ oidc: { ...oidc, roles: roles.slice(0, 2) } });
  await heading(page, "Sign in");
});

it("an answer to another browser's request signs nobody in", async () => {
  const { visit } = await behindTls();
  const [first, second] = [await visit(), await visit()];
  await second.getByRole("link", { name: "Sign in with" }).click();
  await second.getByLabel("Login").waitFor();
  const answered = first.waitForRequest("**/callback*");
  await first.getByRole("link", { name: "Sign in with" }).click();
  await first.getByLabel("Login").fill("lead");
  // Without its own checks, the first browser leaves the code unused.
  await first.context().clearCookies({ name: /^scoregate_sign_in/ });
  await first.keyboard.press("Enter");
  await second.goto((await answered).url());
  for (const page of [first, second]) await alert(page, "did not begin in this browser").waitFor();
});

it("a wrong client secret is named in the log, and tokens still work", async () => {
  const { logs, visit } = await behindTls({ clientSecret: "revoked" });
  const page = await visit();
  await signInAs(page, "lead");
  await alert(page, "did not go through").waitFor();
  expect(logs()).toContain("refuses the clientId or the clientSecret");
  await signIn(page, "operator-secret");
  await heading(page, "Overview");
});

it("a provider that takes only Basic, and nests its roles, signs a person in", async () => {
  const { visit } = await behindTls(
    { groupsClaim: "realm_access.roles" },
    { clientAuthMethods: ["client_secret_basic"] },
  );
  const page = await visit();
  await signInAs(page, "nested");
  await page.getByText("Realm user (nested) (operator)").waitFor();
});

it("an export after the session has ended gives no rows, on either replica", async () => {
  const { server, visit } = await behindTls();
  const rollout = await server.fail(await server.start("v2"));
  const page = await visit(rollout.url);
  await signInAs(page, "lead");
  const address = await page.getByRole("link", { name: "Export CSV" }).evaluate(({ href }) => href);
  const download = async () => {
    const answer = await page.request.get(address);
    return [answer.status(), (await answer.text()).includes("user-")];
  };
  expect(await download()).toEqual([200, true]);
  server.clock.skip("13h");
  await heading(page, "Sign in");
  for (const _ of ["one", "the other"]) expect(await download()).toEqual([401, false]);
  expect((await server.get("/v1/audit?action=export")).items).toHaveLength(1);
});

describe.each(Object.entries(SIZES))("on a %s", (look, size) => {
  it("a refused person is told as whom, and signs in with another account at the same link", async () => {
    const { server, visit, logs } = await behindTls();
    const page = await visit((await server.start("v2")).url, size);
    await signInAs(page, "guest");
    await alert(page, "You signed in as Guest (guest). Nothing in oidc.roles").waitFor();
    await keepPicture(page, `refused-${look}`);
    expect(await sessionCookie(page)).toBeUndefined();
    expect(logs()).toContain("The provider sent no groups");
    expect((await server.get("/v1/audit?action=refused")).items).toMatchObject([{ actor: "Guest (guest)" }]);
    await signInAs(page, "lead");
    await heading(page, "v2 is being tested");
  });

  it("a domain gives a role, and a long address does not widen the page", async () => {
    const { visit } = await behindTls();
    const page = await visit(undefined, size);
    await signInAs(page, "mailed");
    await heading(page, "Overview");
    expect(await textsOutOfSight(page)).toEqual([]);
    expect(await page.evaluate(() => document.documentElement.scrollWidth - innerWidth)).toBeLessThanOrEqual(
      0,
    );
    await keepPicture(page, `long-address-${look}`);
  });

  it("two tabs both sign in, each to its own link", async () => {
    const { server, publicUrl, visit } = await behindTls();
    const first = await visit((await server.start("v2")).url, size);
    const second = await first.context().newPage();
    await second.goto(`${publicUrl}/#/findings`);
    for (const page of [first, second]) {
      await page.getByRole("link", { name: "Sign in with" }).click();
      await page.getByLabel("Login").fill("lead");
    }
    await first.keyboard.press("Enter");
    await heading(first, "v2 is being tested");
    await second.keyboard.press("Enter");
    await heading(second, "Findings");
    expect([first.url(), second.url()].join()).not.toContain("signIn");
  });

  it("a sign-in that has expired is in the log, and keeps its link", async () => {
    const { server, visit, logs } = await behindTls();
    const page = await visit((await server.start("v2")).url, size);
    await page.getByRole("link", { name: "Sign in with" }).click();
    await page.getByLabel("Login").fill("lead");
    await page.context().clearCookies({ name: /^scoregate_sign_in/ });
    await page.keyboard.press("Enter");
    await alert(page, "took over ten minutes").waitFor();
    expect(logs()).toContain("no cookie of this attempt");
    await page.getByRole("link", { name: "Sign in with" }).click();
    await heading(page, "v2 is being tested");
  });

  it("an operator of one agent still views the others, and no more than that", async () => {
    const { server, publicUrl, visit } = await behindTls();
    const other = await server.start("v2", { canary: { id: "v2", config: { prompt: "secret" } } });
    await server.scores([{ interactionId: "a", variant: "v2", score: 3, reasoning: "secret" }]);
    await apiAt(server.url, { agent: "sales", token: "operator-secret" }).start("v2");
    const page = await visit(undefined, size);
    await signInAs(page, "both");
    await table(page, "Agents").getByRole("link", { name: "support" }).waitFor();
    expect(
      await page.locator("main button").evaluateAll((all) => all.map(({ ariaLabel }) => ariaLabel)),
    ).toEqual(["Freeze sales"]);

    const call = (method, path) =>
      page.request.fetch(`${publicUrl}/v1${path}`, {
        method,
        headers: { "x-scoregate-page": "1" },
        data: method === "POST" ? { note: "why" } : undefined,
      });
    for (const path of [`/rollouts/${other.id}/abort`, "/agents/support/freeze", "/freeze"])
      expect((await call("POST", path)).status(), path).toBe(403);
    for (const path of [`/rollouts/${other.id}/changes`, "/agents/support/interactions/a", "/audit"]) {
      const answer = await call("GET", path);
      expect([answer.status(), /secret|support/.test(await answer.text())], path).toEqual([200, false]);
    }
  });
});
