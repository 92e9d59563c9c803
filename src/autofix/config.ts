import { existsSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { protectList } from "../core/fix/update-attempt.ts";
import { duration, globs } from "../core/parsing/fields.ts";
import { section } from "../core/parsing/issues.ts";
import { Refusal } from "../core/refusal.ts";
import { DAY, toMs } from "../core/time/duration.ts";
import { OWN_TOKENS } from "../local/environment.ts";
import { readYamlFile } from "../local/read-file.ts";

export const CONFIG_FILE = "autofix.yaml";

const command = z.string("must be a shell command").trim().min(1, "must not be empty").max(1000);

const variableName = z
  .string()
  .regex(/^[A-Za-z_]\w*$/, "must be a variable's name alone, such as OPENAI_API_KEY")
  .refine((name) => !OWN_TOKENS.includes(name), "is a token that a coding agent must not have")
  .refine((name) => !["PATH", "HOME", "TMPDIR"].includes(name), "is set for the coding agent already");

const AGENT_HINT = "must be codex, claude or { command: ./my-agent }";

const codingAgent = z.union(
  [
    z
      .string()
      .toLowerCase()
      .pipe(z.enum(["codex", "claude"])),
    section({ command }),
  ],
  AGENT_HINT,
);

const queries = z
  .object({ database: z.string().min(1) })
  .catchall(z.string("must be a query").min(1))
  .transform(({ database, ...byName }) => ({ database, byName: byName as Record<string, string> }));

/** One item can be written without its list, and a key with nothing after it is as good as left out. */
function listOf<List extends z.ZodType>(list: List): z.ZodType<z.output<List>> {
  return z.preprocess((value) => (typeof value === "string" ? [value] : (value ?? [])), list);
}

const autofixConfig = section({
  agents: z.preprocess((value) => (typeof value === "string" ? [value] : value), globs),
  codingAgent: codingAgent.nullish(),
  env: listOf(z.array(variableName)).default([]),
  setup: command.nullish(),
  checks: listOf(z.array(command).max(50)).default([]),
  protect: listOf(protectList).default([]),
  logs: command.nullish(),
  queries: queries.nullish(),
  timeout: duration
    .refine((text) => toMs(text) > 0 && toMs(text) <= DAY, "must be above 0s, and at most 24h")
    .default("20m"),
});

export type AutofixConfig = z.output<typeof autofixConfig>;
export type CodingAgent = z.output<typeof codingAgent>;

/** Its `${NAME}` are left as they are written, since the job that only publishes has none of those variables. */
export function readAutofixConfig(root: string): AutofixConfig {
  if (!existsSync(join(root, CONFIG_FILE)))
    throw new Refusal(
      "invalid",
      `There is no ${CONFIG_FILE} in ${root}. One line is enough to start: agents: [NAME]. See docs/autofix.md in Scoregate.`,
    );
  return readYamlFile(join(root, CONFIG_FILE), autofixConfig);
}
