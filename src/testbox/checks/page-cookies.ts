import type { BrowserContext } from "playwright-core";
import { SECOND } from "../../core/time/duration.ts";
import { type CheckSession, keepCookie } from "../running/session.ts";

export async function giveCookies(
  { cookies }: CheckSession,
  context: BrowserContext,
  url: string,
): Promise<void> {
  const held = await cookies.getCookies(url, { allPaths: true });
  const domain = new URL(url).hostname;
  await context.addCookies(
    held.map(({ key, value, path, secure, httpOnly }) => ({
      name: key,
      value,
      domain,
      path: path ?? "/",
      secure,
      httpOnly,
    })),
  );
}

/** The browser's cookies replace the session's, so that a sign-out lasts too. */
export async function takeCookies(
  session: CheckSession,
  context: BrowserContext,
  url: string,
): Promise<void> {
  const held = (await context.cookies()).filter(({ domain }) => domain === new URL(url).hostname);
  await session.cookies.removeAllCookies();
  for (const { name, value, path, expires, secure, httpOnly } of held) {
    const until = expires > 0 && `Expires=${new Date(expires * SECOND).toUTCString()}`;
    const parts = [`${name}=${value}`, `Path=${path}`, until, secure && "Secure", httpOnly && "HttpOnly"];
    keepCookie(session, parts.filter(Boolean).join("; "), url);
  }
}
