import { VERSION } from "../../core/version.ts";
import { loadOptional } from "../../local/optional-package.ts";
import { EXIT, type ExitCode } from "../exit.ts";
import { addServerTools } from "../mcp/server-tools.ts";
import { addTestboxTools } from "../mcp/testbox-tools.ts";
import type { ProofFlags } from "../proof-output.ts";

/** It serves until its input closes. The testboxes that it started stop with it. */
export async function mcp(flags: ProofFlags): Promise<ExitCode> {
  const [{ McpServer }, { serveStdio }] = await loadOptional(
    "@modelcontextprotocol/server",
    "`scoregate mcp`",
    () => Promise.all([import("@modelcontextprotocol/server"), import("@modelcontextprotocol/server/stdio")]),
  );
  serveStdio(() => {
    const server = new McpServer({ name: "scoregate", version: VERSION });
    addTestboxTools(server, flags);
    addServerTools(server, flags);
    return server;
  });
  return EXIT.done;
}
