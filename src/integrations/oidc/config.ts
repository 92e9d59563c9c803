import { z } from "zod";
import { globs, httpUrl, isLoopback, secret } from "../../core/parsing/fields.ts";
import { section } from "../../core/parsing/issues.ts";

const issuer = httpUrl.refine(
  (url) => !URL.canParse(url) || url.startsWith("https:") || isLoopback(new URL(url).hostname),
  "must be an HTTPS URL",
);

export const oidcConfig = section({
  issuer,
  clientId: z.string().min(1),
  clientSecret: secret,
  scopes: z.array(secret).default(["profile", "email"]),
  groupsClaim: z.string().min(1).default("groups"),
  roles: z
    .array(
      section({ group: z.string().min(1), role: z.enum(["viewer", "operator"]), agents: globs.optional() }),
    )
    .min(1),
});

export type OidcConfig = z.output<typeof oidcConfig>;
