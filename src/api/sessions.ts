import { createHmac, hash, randomBytes } from "node:crypto";
import type { CookieSerializeOptions } from "@fastify/cookie";
import type { FastifyReply } from "fastify";
import { Refusal } from "../core/refusal.ts";
import { DAY, HOUR, SECOND } from "../core/time/duration.ts";
import type { Person } from "../integrations/oidc/person.ts";
import { addAuditEntry } from "../store/audit.ts";
import type { SignedIn } from "../store/sessions.ts";
import { addSession, findSession, listSessions, removeSession } from "../store/sessions.ts";
import type { Store } from "../store/store.ts";
import type { Directory, Principal } from "./access.ts";
import type { Services } from "./context.ts";

// A session's cookie is a random secret. The database has only digests made with that secret,
// so a copy of the database gives neither a session nor a token.

export const SESSION_COOKIE = "scoregate_session";
/** Tells the page why a sign-in was refused. A link cannot set a cookie, so it cannot put words there. */
export const REFUSAL_COOKIE = "scoregate_refusal";
export const COOKIE_OPTIONS: CookieSerializeOptions = { httpOnly: true, sameSite: "lax", path: "/" };

/** A person's groups are read only at sign-in, so their session is short. */
const LIFETIME_MS = { token: 7 * DAY, person: 12 * HOUR };

type SessionParts = Pick<Services, "store" | "clock">;

function digest(secret: string, text: string): string {
  return createHmac("sha256", secret).update(text).digest("base64url");
}

function sessionId(secret: string): string {
  return digest(secret, "");
}

/** 16 bits of a token's digest: enough to notice that the token has left the config, and far too few to find it by. */
function hintOf(token: string): string {
  return hash("sha256", token).slice(0, 4);
}

export interface NewSession {
  principal: Principal;
  credential: { token: string } | { person: Person };
  /** Whether the browser reaches the server over TLS. */
  isSecure: boolean;
}

export async function openSession(
  { store, clock }: SessionParts,
  reply: FastifyReply,
  session: NewSession,
): Promise<void> {
  const { principal, credential, isSecure } = session;
  const secret = randomBytes(32).toString("base64url");
  const signedIn: SignedIn =
    "token" in credential
      ? { kind: "token", proof: digest(secret, credential.token), tokenHint: hintOf(credential.token) }
      : { kind: "person", ...credential.person };
  const lifetime = LIFETIME_MS[signedIn.kind];
  const at = clock.now();
  await store.transaction([], async ({ db }) => {
    await addSession(db, sessionId(secret), signedIn, at + lifetime);
    const detail = `Signed in as ${principal.role}.`;
    await addAuditEntry(db, { at, actor: principal.name, action: "sign-in", agent: null, detail });
  });
  reply.setCookie(SESSION_COOKIE, secret, { ...COOKIE_OPTIONS, secure: isSecure, maxAge: lifetime / SECOND });
}

/** Who a session is, by the config as it is now. Throws a refusal if it has ended, or the config no longer allows it. */
export async function sessionPrincipal(
  { store, clock }: SessionParts,
  directory: Directory,
  secret: string,
): Promise<Principal> {
  const signedIn = await store.read((db) => findSession(db, sessionId(secret), clock.now()));
  let principal: Principal | null = null;
  if (signedIn?.kind === "person") principal = directory.byPerson(signedIn);
  if (signedIn?.kind === "token")
    principal = directory.findToken((token) => digest(secret, token) === signedIn.proof);
  if (principal) return principal;
  if (signedIn) await store.write((db) => removeSession(db, sessionId(secret)));
  throw new Refusal("unauthenticated", "The session has ended. Sign in again.");
}

/** Deletes the sessions that a config does not allow, so that none works again under a later one that would. */
export async function endDisallowedSessions(store: Store, directory: Directory | null): Promise<void> {
  const isAllowed = (signedIn: SignedIn): boolean => {
    if (signedIn.kind === "person") return Boolean(directory?.byPerson(signedIn));
    const { tokenHint } = signedIn;
    // One that was stored with no hint is looked at when it is next used.
    return Boolean(directory?.findToken((token) => !tokenHint || tokenHint === hintOf(token)));
  };
  for (const { id, signedIn } of await store.read(listSessions)) {
    if (!isAllowed(signedIn)) await store.write((db) => removeSession(db, id));
  }
}

export async function closeSession(
  { store }: SessionParts,
  reply: FastifyReply,
  secret: string | undefined,
): Promise<void> {
  if (secret) await store.write((db) => removeSession(db, sessionId(secret)));
  reply.clearCookie(SESSION_COOKIE, COOKIE_OPTIONS);
}
