import { z } from "zod";
import { isLoopback, tokensConfig } from "../api/access.ts";
import { chatConfig } from "../chat/config.ts";
import { githubConfig } from "../github/config.ts";
import { duration, httpUrl } from "../input/fields.ts";
import { section } from "../input/issues.ts";
import { Refusal } from "../input/refusal.ts";
import { judgeConfig } from "../judge/config.ts";
import { kubernetesConfig } from "../kubernetes/config.ts";
import { linearConfig } from "../linear/config.ts";
import { sourcesConfig } from "../sources/config.ts";
import { DAY, toMs } from "../time/duration.ts";
import { triageConfig } from "../triage/config.ts";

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
  linear: linearConfig.optional(),
  chat: chatConfig.default([]),
  shareErrorText: z.boolean().default(false),
  github: githubConfig.optional(),
  judge: judgeConfig.optional(),
  sources: sourcesConfig.prefault({}),
  triage: triageConfig.prefault({}),
  kubernetes: kubernetesConfig.optional(),
});

export type Config = z.output<typeof configSchema>;

export function checkAddress({ tokens, host }: Config): void {
  if (tokens.length === 0 && !isLoopback(host)) {
    throw new Refusal(
      "invalid",
      `Without tokens the server listens on loopback only. Add tokens to listen on ${host}.`,
    );
  }
}
