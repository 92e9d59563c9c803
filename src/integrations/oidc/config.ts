import { z } from "zod";
import { globs, httpUrl, isLoopback, secret } from "../../core/parsing/fields.ts";
import { section } from "../../core/parsing/issues.ts";

const issuer = httpUrl.refine(
  (url) => !URL.canParse(url) || url.startsWith("https:") || isLoopback(new URL(url).hostname),
  "must be an HTTPS URL",
);

const roleGrant = section({
  group: z.string().min(1).optional(),
  email: z
    .string()
    .regex(/^\S+@\S+$/, "must be an email address")
    .optional(),
  domain: z
    .string()
    .regex(/^[^\s@*]+$/, "must be a domain alone, such as example.com")
    .optional(),
  role: z.enum(["viewer", "operator"]),
  agents: globs.optional(),
}).refine(
  ({ group, email, domain }) => [group, email, domain].filter(Boolean).length === 1,
  "must have one of group, email and domain",
);

export type RoleGrant = z.output<typeof roleGrant>;

export const oidcConfig = section({
  issuer,
  clientId: z.string().min(1),
  clientSecret: secret,
  scopes: z.array(secret).default(["profile", "email"]),
  groupsClaim: z.string().min(1).default("groups"),
  roles: z.array(roleGrant).min(1),
});

export type OidcConfig = z.output<typeof oidcConfig>;
