import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { variablesIn } from "../core/parsing/variables.ts";
import { HOUR } from "../core/time/duration.ts";
import { basicVariables, PROXY_VARIABLES, pickVariables, type Variables } from "../local/environment.ts";
import type { Evidence } from "../testbox/evidence.ts";
import { evidenceMarkdown } from "../testbox/report/markdown.ts";
import { evidenceLines } from "../testbox/report/text.ts";
import {
  readWritten,
  SERVER_CONFIG_FILE,
  TESTBOX_FILE,
  usesKeptCases,
} from "./guardrails/testbox-manifest.ts";
import { readFileAt } from "./private-git.ts";
import type { StepFailure, TicketWork } from "./ticket-work.ts";
import { holdsToken } from "./variables.ts";
import type { Workspace } from "./workspace.ts";

const PROGRAM = fileURLToPath(new URL("../cli/main.js", import.meta.url));
/** Each part of a proof has a limit of its own. */
const TIMEOUT_MS = 2 * HOUR;

/**
 * Runs `scoregate prove` on a draft's commit, and returns its evidence as Markdown. It is a process of its own, so
 * that it can be given only the variables that the manifest named before the agent ran.
 */
export async function proveDraft(
  work: TicketWork,
  workspace: Workspace,
  commit: string,
): Promise<string | StepFailure> {
  const { scratch, folder } = workspace;
  const flags = ["--json", "--against", work.checkout.head, "--out", join(scratch.folder, "report")];
  const { stdout, description, output } = await scratch.run({
    argv: [process.execPath, PROGRAM, "prove", ...flags],
    cwd: folder,
    env: { ...basicVariables(), ...(await variablesOfProof(work, commit)), HOME: workspace.env.HOME },
    timeoutMs: TIMEOUT_MS,
  });
  const evidence = readEvidence(stdout);
  if (!evidence) return { reason: `\`scoregate prove\` ${description}, and could not run.`, output };
  if (evidence.verdict === "failed" || evidence.verdict === "could-not-run")
    return {
      reason: `The testbox did not pass: ${evidence.summary}.`,
      output: evidenceLines(evidence).join("\n"),
    };

  const markdown = evidenceMarkdown(evidence, null);
  // Without its escapes, which would hide a secret that has an underscore.
  const leak = await work.guard.findLeak(markdown.replaceAll("\\", ""));
  return leak ? { reason: `The testbox's evidence ${leak}.` } : markdown;
}

function readEvidence(stdout: string): Evidence | null {
  try {
    const printed = JSON.parse(stdout) as Evidence | { error: string };
    return "verdict" in printed ? printed : null;
  } catch {
    return null;
  }
}

async function variablesOfProof(work: TicketWork, commit: string): Promise<Variables> {
  const { repository, checkout, tokens, server, evidence } = work;
  const manifest = readWritten(await readFileAt(repository, checkout.head, TESTBOX_FILE));
  const { judge } = readWritten(await readFileAt(repository, checkout.head, SERVER_CONFIG_FILE));
  const named = variablesIn(JSON.stringify([manifest, judge]));
  const entries = Object.entries(pickVariables(process.env, [...named, ...PROXY_VARIABLES]));
  const variables = Object.fromEntries(entries.filter(([name, value]) => !holdsToken(name, value, tokens)));

  // Kept cases are users' words, and `prove` needs the token to fetch them. No check may be able to name it.
  const draftManifest = readWritten(await readFileAt(repository, commit, TESTBOX_FILE));
  const namesToken = JSON.stringify([draftManifest, judge]).includes("SCOREGATE_TOKEN");
  const mayFetchCases = usesKeptCases(manifest) && evidence.transcripts !== null && !namesToken;
  return mayFetchCases
    ? { ...variables, SCOREGATE_URL: server.url, SCOREGATE_TOKEN: server.token ?? "" }
    : variables;
}

/** Why no draft can be proved here, whatever it changes. */
export async function whyUnprovable({ repository, checkout, evidence }: TicketWork): Promise<string | null> {
  const manifest = readWritten(await readFileAt(repository, checkout.head, TESTBOX_FILE));
  if (!usesKeptCases(manifest) || evidence.transcripts !== null) return null;
  return `${TESTBOX_FILE} replays kept cases, which are users' words, and autofix.shareTranscripts is off on the server.`;
}
