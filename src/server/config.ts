import { z } from "zod";
import { tokensConfig } from "../api/access.ts";
import { autofixSharing } from "../core/fix/sharing.ts";
import { duration, httpUrl, isLoopback } from "../core/parsing/fields.ts";
import { section } from "../core/parsing/issues.ts";
import { Refusal } from "../core/refusal.ts";
import { DAY, toMs } from "../core/time/duration.ts";
import { integrationSections } from "./wiring.ts";

const PORT_HINT = "must be a port number";
export const port = z.coerce.number(PORT_HINT).int(PORT_HINT).min(0, PORT_HINT).max(65_535, PORT_HINT);

export const configSchema = section({
  host: z.string().min(1).default("127.0.0.1"),
  port: port.default(7420),
  publicUrl: httpUrl.overwrite((url) => url.replace(/\/+$/, "")).optional(),
  database: z.string().min(1).default("scoregate.db"),
  retention: duration
    .refine((text) => toMs(text) >= 4 * DAY, "must be at least 4d, which triage reads")
    .default("30d"),
  logLevel: z.enum(["debug", "info", "warn", "error", "silent"]).default("info"),
  tokens: tokensConfig.default([]),
  shareErrorText: z.boolean().default(false),
  autofix: autofixSharing.prefault({}),
  ...integrationSections,
});

export type Config = z.output<typeof configSchema>;

export function checkAddress({ tokens, oidc, host }: Config): void {
  if (tokens.length === 0 && !oidc && !isLoopback(host)) {
    throw new Refusal(
      "invalid",
      `Without tokens the server listens on loopback only. Add tokens to listen on ${host}.`,
    );
  }
}
