import { resolve } from "node:path";
import { z } from "zod";
import type { Scale } from "../../core/decide/policy/policy.ts";
import { isOnScale, offScaleMessage } from "../../core/decide/policy/scale.ts";
import { transcript } from "../../core/measure/transcript/transcript.ts";
import { identifier, line } from "../../core/parsing/fields.ts";
import { describeIssues, findMeant } from "../../core/parsing/issues.ts";
import type { KeptCase } from "../../core/prove/cases/kept-case.ts";
import { Refusal } from "../../core/refusal.ts";
import { counted } from "../../core/text/excerpts.ts";
import { readBytes } from "../../local/read-file.ts";
import { agentPath, connect, type RemoteOptions } from "../../local/remote.ts";

const MAX_CASES = 2000;
const MAX_FILE_MB = 50;

export interface Case {
  id: string;
  /** As they were written. */
  messages: unknown[];
  category?: string;
  atLeast?: number;
}

const caseFields = z.object({
  id: z.union([identifier, z.int().transform(String)], "must be a text or a whole number"),
  messages: z.array(z.unknown(), "must be a list of chat messages"),
  category: line(100).nullish(),
  atLeast: z.number().nullish(),
});

/** Reads JSON Lines, or one JSON list. Nothing is replayed unless every case can be read. */
export function readCaseFile(folder: string, name: string, scale: Scale): Case[] {
  const text = new TextDecoder().decode(readBytes(resolve(folder, name), MAX_FILE_MB));
  const cases = new Map<string, Case>();
  for (const { where, value } of entriesOf(text, name)) {
    const one = readCase(value, scale, where);
    if (cases.has(one.id))
      throw new Refusal("invalid", `${where}: the id ${JSON.stringify(one.id)} is used twice.`);
    if (cases.size === MAX_CASES)
      throw new Refusal("invalid", `${name} has over ${counted(MAX_CASES, "case")}, which is the limit.`);
    cases.set(one.id, one);
  }
  if (cases.size === 0) throw new Refusal("invalid", `${name} has no cases.`);
  return [...cases.values()];
}

function* entriesOf(text: string, name: string): Generator<{ where: string; value: unknown }> {
  const parse = (json: string, where: string): unknown => {
    try {
      return JSON.parse(json);
    } catch {
      throw new Refusal("invalid", `${where}: not JSON. Write one case on each line, in UTF-8.`);
    }
  };
  if (text.trimStart().startsWith("[")) {
    for (const [index, value] of (parse(text, name) as unknown[]).entries())
      yield { where: `${name}, case ${index + 1}`, value };
    return;
  }
  for (const [index, json] of text.split(/\r\n|\n|\r/).entries()) {
    const where = `${name}:${index + 1}`;
    if (json.trim()) yield { where, value: parse(json, where) };
  }
}

function readCase(value: unknown, scale: Scale, where: string): Case {
  const refuse = (why: string): Refusal => new Refusal("invalid", `${where}: ${why}`);
  // Other keys are the team's own, but a misspelled atLeast would quietly drop a limit.
  for (const key of Object.keys(Object(value))) {
    if (key !== "atLeast" && findMeant(key, ["atLeast"]))
      throw refuse(`unknown key "${key}". Did you mean "atLeast"?`);
  }
  const result = caseFields.safeParse(value);
  if (!result.success) throw refuse(describeIssues(result.error));
  const { id, messages, category, atLeast } = result.data;
  const unreadable = transcript.safeParse(messages).error;
  if (unreadable) throw refuse(`messages: ${describeIssues(unreadable)}`);
  if (typeof atLeast === "number" && !isOnScale(atLeast, scale))
    throw refuse(`atLeast: ${offScaleMessage(atLeast, scale)}`);
  return { id, messages, category: category ?? undefined, atLeast: atLeast ?? undefined };
}

export async function fetchKeptCases(server: RemoteOptions, agent: string): Promise<Case[]> {
  const kept = await connect(server).all<KeptCase>(`${agentPath(agent)}/cases`, MAX_CASES + 1);
  if (kept.length === 0)
    throw new Refusal(
      "not-found",
      `${agent} has no kept cases. An operator keeps some with \`scoregate cases keep TICKET\`.`,
    );
  if (kept.length > MAX_CASES)
    throw new Refusal(
      "too-large",
      `${agent} has over ${counted(MAX_CASES, "kept case")}, which is the limit.`,
    );
  return kept.map(({ id, messages, category }) => ({ id, messages, category }));
}
