import { printable, startOf } from "../../core/text/excerpts.ts";
import { createRedactor, passwordsIn, type Redact, secretsOfVariables } from "../../core/text/secrets.ts";
import type { Variables } from "../../local/environment.ts";
import type { PrivateGit } from "../private-git.ts";
import { findQuotes, type Phrases, wordsOf } from "./quotes.ts";

const PATTERNS_SEARCHED = 200;
const FILES_SEARCHED = 50;
const FIRST_LINES = 15;
const LAST_LINES = 25;
const LINE_CHARACTERS = 300;

/** Any other variable's value is only a setting, such as a model's name, if the repository has it too. */
const SECRET_NAME = /KEY|TOKEN|SECRET|PASS|CREDENTIAL|AUTH|DSN|WEBHOOK/i;

/** Looks at what a coding agent wrote, before any of it goes out. */
export interface LeakGuard {
  redact: Redact;
  /** Such as "quotes a transcript or a log". */
  findLeak(text: string): Promise<string | null>;
  /** The start and the end of a program's output, if it is fit for a log. */
  showOutput(output: string): Promise<string>;
}

export async function redactorOf(repository: PrivateGit, variables: Variables): Promise<Redact> {
  const secret: Variables = {};
  for (const [name, value] of Object.entries(variables)) {
    const grep = ["grep", "--quiet", "--word-regexp", "--fixed-strings", "-f", "-", repository.checkout.head];
    const maybeSetting = !SECRET_NAME.test(name) && passwordsIn(value).length === 0 && /^\S+$/.test(value);
    const isSetting = maybeSetting && (await repository.ask(grep, { input: value })) !== null;
    if (!isSetting) secret[name] = value.trim();
  }
  return createRedactor(secretsOfVariables(secret));
}

/** A transcript also holds the repository's own prompts and replies. What is in `commits` is no quote. */
export function createLeakGuard(
  repository: PrivateGit,
  { redact, phrases, commits }: { redact: Redact; phrases: Phrases; commits: string[] },
): LeakGuard {
  const withoutOwnWords = async (quotes: string[]): Promise<string[]> => {
    const stride = Math.ceil(quotes.length / PATTERNS_SEARCHED);
    const patterns = quotes
      .filter((_, index) => index % stride === 0)
      .map((quote) => quote.replaceAll(" ", "[^[:alnum:]]*"));
    const grep = [
      "grep",
      "-z",
      "--files-with-matches",
      "-I",
      "--ignore-case",
      "--extended-regexp",
      "-f",
      "-",
    ];
    const listed = await repository.ask([...grep, ...new Set(commits)], { input: patterns.join("\n") });
    let rest = quotes;
    for (const file of (listed ?? "").split("\0").filter(Boolean).slice(0, FILES_SEARCHED)) {
      const own = ` ${wordsOf(await repository.run(["cat-file", "blob", file])).join(" ")} `;
      rest = rest.filter((quote) => !own.includes(` ${quote} `));
    }
    return rest;
  };
  const findLeak = async (text: string): Promise<string | null> => {
    // Without its invisible characters too, which a terminal or a ticket would drop.
    const visible = printable(text).replace(/\p{Cf}/gu, "");
    if (redact(text) !== text || redact(visible) !== visible)
      return "holds the value of a listed variable or a token";
    const quotes = findQuotes(visible, phrases);
    return quotes.length > 0 && (await withoutOwnWords(quotes)).length > 0
      ? "quotes a transcript or a log"
      : null;
  };
  return {
    redact,
    findLeak,
    async showOutput(output: string): Promise<string> {
      const lines = redact(printable(output)).trim().split("\n");
      const isLong = lines.length > FIRST_LINES + LAST_LINES;
      const kept = isLong ? [...lines.slice(0, FIRST_LINES), "…", ...lines.slice(-LAST_LINES)] : lines;
      const shown = kept.map((line) => startOf(line, LINE_CHARACTERS)).join("\n");
      return (await findLeak(shown))
        ? "(The output is withheld, since it quotes a transcript or a log.)"
        : shown;
    },
  };
}
