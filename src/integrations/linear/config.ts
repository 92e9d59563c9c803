import { z } from "zod";
import { httpUrl, secret } from "../../core/parsing/fields.ts";
import { section } from "../../core/parsing/issues.ts";

export const linearConfig = section({
  apiKey: secret,
  team: z.string().min(1).toUpperCase(),
  apiUrl: httpUrl
    .regex(/^https:|^http:\/\/(localhost|127\.0\.0\.1|\[::1\])[:/]/, "must be HTTPS, or HTTP on this machine")
    .optional(),
});

export type LinearConfig = z.output<typeof linearConfig>;
