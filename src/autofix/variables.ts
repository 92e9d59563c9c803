import { variablesIn } from "../core/parsing/variables.ts";
import { Refusal } from "../core/refusal.ts";
import { OWN_TOKENS, pickVariables, type Variables } from "../local/environment.ts";
import { variablesNamedIn } from "../testbox/manifest/variables.ts";
import { type AutofixConfig, CONFIG_FILE } from "./config.ts";

/** The variables that autofix.yaml names, by whom they are for. */
export interface ListedVariables {
  /** The coding agent, `setup` and `checks`. */
  agent: Variables;
  logs: Variables;
  queries: Variables;
}

/** Those that `logs` is given anyway. */
const GIVEN_TO_LOGS = ["SINCE", "UNTIL", "SCOREGATE_AGENT", "PWD", "HOME", "PATH"];

/** `serverToken` may have come from a flag. */
export function ownTokens(serverToken: string | undefined): Variables {
  return { ...pickVariables(process.env, OWN_TOKENS), ...(serverToken && { SCOREGATE_TOKEN: serverToken }) };
}

/** Whether a variable is one of the tokens, or holds one under another name. */
export function holdsToken(name: string, value: string, tokens: Variables): boolean {
  const values = Object.values(tokens).map((token) => token.trim());
  return OWN_TOKENS.includes(name) || values.some((token) => token.length >= 8 && value.includes(token));
}

/** The name of the first of some variables that holds a token. */
export function findToken(variables: Variables, tokens: Variables): string | undefined {
  return Object.entries(variables).find(([name, value]) => holdsToken(name, value, tokens))?.[0];
}

/** Refuses one that is not set, before any ticket is taken. */
export function readListedVariables(config: AutofixConfig, tokens: Variables): ListedVariables {
  const read = (key: string, names: string[]): Variables => {
    const unset = names.find((name) => !process.env[name]?.trim());
    if (unset)
      throw new Refusal("invalid", `${CONFIG_FILE}: ${key} names ${unset}, which is unset or empty here.`);
    return pickVariables(process.env, names);
  };
  const agent = read("env", config.env);
  const token = findToken(agent, tokens);
  if (token)
    throw new Refusal(
      "invalid",
      `${CONFIG_FILE}: env names ${token}, which holds a token that a coding agent must not have.`,
    );
  const inLogs = variablesNamedIn(config.logs ?? "").filter((name) => !GIVEN_TO_LOGS.includes(name));
  const inDatabase = variablesIn(config.queries?.database ?? "");
  return { agent, logs: read("logs", inLogs), queries: read("queries", inDatabase) };
}
