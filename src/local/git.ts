import { execFile } from "node:child_process";
import { Refusal } from "../core/refusal.ts";
import { MINUTE } from "../core/time/duration.ts";
import type { Variables } from "./environment.ts";

const TIMEOUT_MS = 10 * MINUTE;
const OUTPUT_BYTES = 256 * 1024 * 1024;

export interface GitOptions {
  /** What it inherits, if not this process's variables. */
  inherited?: Variables;
  env?: Variables;
  input?: string;
}

/** Runs git in a folder, and returns what it prints. It never refreshes the index, so reading changes no file. */
export function git(
  cwd: string,
  args: string[],
  { inherited, env, input }: GitOptions = {},
): Promise<string> {
  const options = {
    cwd,
    env: {
      ...(inherited ?? process.env),
      GIT_OPTIONAL_LOCKS: "0",
      GIT_TERMINAL_PROMPT: "0",
      LC_ALL: "C",
      ...env,
    },
    timeout: TIMEOUT_MS,
    maxBuffer: OUTPUT_BYTES,
  };
  return new Promise((resolve, reject) => {
    const child = execFile("git", args, options, (error, stdout, stderr) => {
      if (!error) return resolve(stdout);
      const why = error.code === "ENOENT" ? "it is not installed" : stderr.trim() || `exit ${error.code}`;
      reject(new Refusal("invalid", `git ${args[0]} failed: ${why}`));
    });
    child.stdin?.on("error", () => {}).end(input);
  });
}

/** For questions to which git says no by failing. The answer is trimmed. */
export async function askGit(cwd: string, args: string[]): Promise<string | null> {
  return (await git(cwd, args).catch(() => null))?.trim() ?? null;
}

/** The full hash of the commit that a name stands for. */
export function findCommit(cwd: string, name: string): Promise<string | null> {
  return askGit(cwd, ["rev-parse", "--verify", "--quiet", "--end-of-options", `${name}^{commit}`]);
}
