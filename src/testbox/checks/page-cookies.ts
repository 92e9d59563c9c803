import type { BrowserContext, Page } from "playwright-core";
import { SECOND } from "../../core/time/duration.ts";
import { type CheckSession, keepCookie } from "../running/session.ts";

/** Next.js, for one, redirects from the address of the loopback to its name, so the two count as one host. */
function hostsOf(url: string): string[] {
  const { hostname } = new URL(url);
  return hostname === "127.0.0.1" ? [hostname, "localhost"] : [hostname];
}

export async function giveCookies(
  { cookies }: CheckSession,
  context: BrowserContext,
  url: string,
): Promise<void> {
  const held = await cookies.getCookies(url, { allPaths: true });
  for (const domain of hostsOf(url)) {
    await context.addCookies(
      held.map(({ key, value, path, secure, httpOnly, hostOnly, domain: parent }) => ({
        name: key,
        value,
        domain: hostOnly || hostsOf(url).length > 1 ? domain : `.${parent}`,
        path: path ?? "/",
        secure,
        httpOnly,
      })),
    );
  }
}

/** The cookies of the host on which the page has ended replace the session's, so that a sign-out lasts too. */
export async function takeCookies(session: CheckSession, page: Page, url: string): Promise<void> {
  const [own, ...others] = hostsOf(url);
  const host = others.find((one) => one === new URL(page.url()).hostname) ?? own;
  const held = (await page.context().cookies()).filter(
    ({ domain }) => domain === host || (domain.startsWith(".") && `.${host}`.endsWith(domain)),
  );
  for (const { domain, path, key } of await session.cookies.getCookies(url, { allPaths: true }))
    await session.cookies.store.removeCookie(domain, path, key);
  for (const { name, value, domain, path, expires, secure, httpOnly } of held) {
    const until = expires > 0 && `Expires=${new Date(expires * SECOND).toUTCString()}`;
    const parent = domain.startsWith(".") && `Domain=${domain}`;
    const parts = [
      `${name}=${value}`,
      `Path=${path}`,
      parent,
      until,
      secure && "Secure",
      httpOnly && "HttpOnly",
    ];
    keepCookie(session, parts.filter(Boolean).join("; "), url);
  }
}
