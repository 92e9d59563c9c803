import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Variables } from "../../local/environment.ts";
import { inShell } from "../../local/program.ts";
import type { CodingAgent } from "../config.ts";

export interface AgentLaunch {
  argv: string[];
  env: Variables;
}

export function nameOfAgent(agent: CodingAgent): string {
  return typeof agent === "string" ? agent : "the team's own command";
}

/** How an agent is started, with its brief on standard input. `exchange` holds the evidence, and is to hold the result. */
export function prepareLaunch(
  agent: CodingAgent,
  env: Variables & { HOME: string },
  exchange: string,
): AgentLaunch {
  if (agent === "codex") return prepareCodex(env, exchange);
  if (agent === "claude") {
    // With nobody to ask, Claude Code refuses every tool that is not allowed here, such as fetching a page.
    const permissions = ["--permission-mode", "acceptEdits", "--allowedTools", "Bash"];
    return {
      argv: ["claude", "--print", ...permissions, "--no-session-persistence", "--add-dir", exchange],
      env,
    };
  }
  return { argv: inShell(agent.command), env };
}

/** `codex exec` reads neither OPENAI_API_KEY nor OPENAI_BASE_URL, and would send a gateway's key to OpenAI. */
function prepareCodex(env: Variables & { HOME: string }, exchange: string): AgentLaunch {
  const { OPENAI_API_KEY: key, OPENAI_BASE_URL: gateway, HOME: home } = env;
  if (gateway) {
    mkdirSync(join(home, ".codex"), { recursive: true });
    writeFileSync(join(home, ".codex", "config.toml"), `openai_base_url = ${JSON.stringify(gateway)}\n`);
  }
  const argv = [
    "codex",
    "exec",
    "--sandbox",
    "workspace-write",
    "--add-dir",
    exchange,
    "--ephemeral",
    "--color",
    "never",
    "-",
  ];
  return { argv, env: { ...(key && { CODEX_API_KEY: key }), ...env } };
}
