import { Refusal } from "../../core/refusal.ts";
import { MINUTE } from "../../core/time/duration.ts";
import { pickVariables, type Variables } from "../../local/environment.ts";
import { findProgram } from "../../local/find-program.ts";
import { openScratch } from "../../local/scratch.ts";
import { CONFIG_FILE, type CodingAgent } from "../config.ts";

type Preset = Extract<CodingAgent, string>;

export const INSTALL_COMMANDS: Record<Preset, string> = {
  codex: "npm install --global @openai/codex",
  // npm 12 runs no install script unless it is allowed, and without its own this package is a stub.
  claude: "npm install --global --allow-scripts=@anthropic-ai/claude-code @anthropic-ai/claude-code",
};

const KEYS: Record<Preset, string> = { codex: "OPENAI_API_KEY", claude: "ANTHROPIC_API_KEY" };

/** Refuses a preset that cannot work, before it uses up a ticket's attempts. */
export async function checkPreset(agent: CodingAgent, listed: Variables, signal: AbortSignal): Promise<void> {
  if (typeof agent !== "string") return;
  const fault = findProgram(agent) ? await whyItCannotRun(agent, listed, signal) : "is not on PATH";
  if (fault)
    throw new Refusal(
      "invalid",
      `${CONFIG_FILE}: ${agent} ${fault}. Install it with: ${INSTALL_COMMANDS[agent]}`,
    );
  if (Object.keys(listed).length === 0)
    throw new Refusal(
      "invalid",
      `${CONFIG_FILE}: ${agent} gets a home of its own, and so is not signed in. List its key: env: [${KEYS[agent]}]`,
    );
}

/** It is asked for its version, with the environment that it will work in. */
async function whyItCannotRun(agent: Preset, listed: Variables, signal: AbortSignal): Promise<string | null> {
  const scratch = await openScratch(signal);
  try {
    const { code, description } = await scratch.run({
      argv: [agent, "--version"],
      cwd: scratch.folder,
      env: { ...listed, ...pickVariables(process.env, ["PATH"]), HOME: scratch.folder },
      timeoutMs: MINUTE,
    });
    return code === 0 ? null : `cannot run: \`${agent} --version\` ${description}`;
  } finally {
    await scratch.close();
  }
}
