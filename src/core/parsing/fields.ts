import { z } from "zod";
import { DURATION } from "../time/duration.ts";

export const agentName = z
  .string()
  .regex(/^[A-Za-z0-9][\w.-]{0,199}$/, "must be up to 200 letters, digits, dots, hyphens and underscores");

/** An id that both databases store and give back unchanged, and that is safe to print. */
export const identifier = z
  .string()
  .min(1, "must not be empty")
  .max(256, "must be at most 256 characters")
  .refine((text) => !/[\p{Cc}\p{Cs}]/u.test(text), "must not hold control characters");

/** Free text, put on one line. */
export function line(maxLength: number): z.ZodString {
  return z
    .string()
    .max(maxLength, `must be at most ${maxLength} characters`)
    .overwrite((text) => text.replace(/[\s\p{Cc}\p{Cs}]+/gu, " ").trim());
}

const DURATION_HINT = "must be a length of time such as 0s, 90s, 5m, 72h or 14d";
export const duration = z.string(DURATION_HINT).max(64).regex(DURATION, DURATION_HINT);

export const httpUrl = z
  .url({ protocol: /^https?$/, normalize: true, error: "must be an HTTP(S) URL" })
  .max(2000);

/** A key or token. It travels in a header, which can hold nothing else. */
export const secret = z
  .string("must be a text, in quotes")
  .regex(/^[!-~]+$/, "must be printable ASCII with no spaces");

export const globs = z.array(z.string().min(1)).min(1);

const CONFIG_KB = 256;
const CONFIG_DEPTH = 32;

export function nestsDeeper(value: unknown, levels: number): boolean {
  if (typeof value !== "object" || value === null) return false;
  return levels === 0 || Object.values(value).some((inner) => nestsDeeper(inner, levels - 1));
}

export const variantConfig = z
  .unknown()
  .refine((value) => !nestsDeeper(value, CONFIG_DEPTH), {
    error: `must nest at most ${CONFIG_DEPTH} deep`,
    abort: true,
  })
  .refine(
    (value) => Buffer.byteLength(JSON.stringify(value)) <= CONFIG_KB * 1024,
    `must be at most ${CONFIG_KB} KB`,
  )
  // As it will read back from the store, so that the same config compares as the same.
  .overwrite((value) => JSON.parse(JSON.stringify(value)))
  .describe("Any JSON: a model, a prompt, tools, or the URL of a deployment.");

// A bare prompt would parse as one YAML text, with its line breaks and anything after a # lost.
export const variantConfigFile = variantConfig.pipe(
  z.record(z.string(), z.unknown(), "must hold keys and values, such as `model: …` and `prompt: …`"),
);

export function isLoopback(hostname: string): boolean {
  return /^(localhost|127(\.\d{1,3}){3}|::1|\[::1\])$/i.test(hostname);
}
