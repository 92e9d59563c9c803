import { line } from "../../core/parsing/fields.ts";
import type { OidcConfig, RoleGrant } from "./config.ts";

export const GOOGLE_ISSUER = "https://accounts.google.com";

export type Claims = Record<string, unknown>;

export interface Person {
  issuer: string;
  name: string;
  groups: string[];
  /** In lower case, and only if the provider vouches for them. */
  email?: string;
  domain?: string;
}

/** A claim by its name, or by a path such as `realm_access.roles`. A name can have dots of its own, as a URL has. */
export function claimAt(claims: Claims, name: string): unknown {
  return claims[name] ?? name.split(".").reduce<unknown>((value, key) => Object(value)[key], claims);
}

/** Keycloak puts roles only there by default. The token came straight from the provider, as the ID token did. */
export function groupsInAccessToken(
  accessToken: string,
  { iss, sub }: Claims,
  { groupsClaim }: OidcConfig,
): unknown {
  try {
    const claims = JSON.parse(Buffer.from(accessToken.split(".")[1] ?? "", "base64url").toString()) as Claims;
    return claims.iss === iss && claims.sub === sub ? claimAt(claims, groupsClaim) : undefined;
  } catch {
    return undefined;
  }
}

/** Some providers send a yes or no as text. */
function isTrue(claim: unknown): boolean {
  return String(claim).toLowerCase() === "true";
}

export function personOf(claims: Claims, { issuer, groupsClaim }: OidcConfig): Person {
  const text = (claim: string): string | undefined => line(200).safeParse(claims[claim]).data || undefined;
  // People can often choose their own display name, so the name on their decisions also has their address or id.
  const shownEmail = isTrue(claims.email_verified ?? true) ? text("email") : undefined;
  const displayName = text("name") ?? text("preferred_username");
  const name =
    displayName || !shownEmail ? `${displayName ?? "User"} (${shownEmail ?? text("sub")})` : shownEmail;
  const groups = [claimAt(claims, groupsClaim)].flat().filter((group) => typeof group === "string");

  // An address gives a role only if it is said to be verified. In Entra, which says so as xms_edov, others can be made up.
  const email = isTrue(claims.email_verified ?? claims.xms_edov) ? lowerAscii(text("email")) : undefined;
  // A private Google account can have a company's address, and keep it after its owner has left.
  const domain = issuer === GOOGLE_ISSUER ? lowerAscii(text("hd")) : email?.match(/@([^@]+)$/)?.[1];
  return { issuer, name, groups, email, domain };
}

/** `toLowerCase` would also turn a Kelvin sign into a k, and so one address into another. */
function lowerAscii(text: string | undefined): string | undefined {
  return text?.replace(/[A-Z]/g, (letter) => letter.toLowerCase());
}

export function isGrantedTo({ group, email, domain }: RoleGrant, person: Person): boolean {
  if (group !== undefined) return person.groups.includes(group);
  return email === undefined ? lowerAscii(domain) === person.domain : lowerAscii(email) === person.email;
}

/** Why a person has no role, for them and for whoever keeps the config. */
export function whyNoRole(claims: Claims, config: OidcConfig): string {
  const { groupsClaim, roles } = config;
  const { groups, email } = personOf(claims, config);
  const sentences = ["Nothing in oidc.roles gives this account a role."];
  if (roles.some(({ group }) => group !== undefined)) {
    const wereLeftOut = groupsClaim in Object(claims._claim_names) || isTrue(claims.hasgroups);
    if (wereLeftOut) {
      sentences.push(
        "The provider left its groups out, as Entra does past 200. Have it send only the groups assigned to the application.",
      );
    } else
      sentences.push(
        `The provider sent ${groups.length || "no"} group${groups.length === 1 ? "" : "s"} in the claim ${groupsClaim}.`,
      );
  }
  if (!email && roles.some(({ group }) => group === undefined))
    sentences.push("The provider did not say that its address is verified, so the address gives no role.");
  return sentences.join(" ");
}
