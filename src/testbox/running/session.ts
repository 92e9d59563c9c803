import { unescape as decodePercents } from "node:querystring";
import { CookieJar } from "tough-cookie";
import type { Secret } from "../../core/text/secrets.ts";

/** A shorter cookie is a setting, such as a theme, and hiding it would hide common words. Nor is an address hidden. */
const SECRET_COOKIE_LENGTH = 16;

/** What one testbox's checks hand on to each other, as one visitor's browser would. */
export interface CheckSession {
  cookies: CookieJar;
  kept: Map<string, unknown>;
  /** All that it has ever held, since a log can still show them. */
  secrets: Map<string, Secret>;
}

export function newSession(secrets = new Map<string, Secret>()): CheckSession {
  return { cookies: new CookieJar(undefined, { looseMode: true }), kept: new Map(), secrets };
}

/** It begins with the session's cookies, and gives none back to it. */
export function copySession(session: CheckSession): CheckSession {
  return { ...session, cookies: session.cookies.cloneSync() ?? session.cookies };
}

export function keepValue({ kept, secrets }: CheckSession, name: string, value: unknown): void {
  kept.set(name, value);
  const text = typeof value === "string" ? value : JSON.stringify(value);
  secrets.set(text, { value: text, label: `{{${name}}}` });
}

/** `header` is a Set-Cookie's value. One that a browser would refuse is dropped. */
export function keepCookie({ cookies, secrets }: CheckSession, header: string, url: string): void {
  const { key, value = "" } = cookies.setCookieSync(header, url, { ignoreError: true }) ?? {};
  const isSecret = value.length >= SECRET_COOKIE_LENGTH && !/^https?(:|%3A)/i.test(value);
  // A framework logs a cookie as it has read it. The redactor knows the ways to escape that again.
  const meant = decodePercents(value.replace(/^"(.*)"$/, "$1"));
  for (const text of isSecret ? [value, meant] : [])
    if (!secrets.has(text)) secrets.set(text, { value: text, label: `(the cookie ${key})` });
}
