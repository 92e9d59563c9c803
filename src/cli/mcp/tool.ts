import type { CallToolResult, ServerContext } from "@modelcontextprotocol/server";
import { SECOND } from "../../core/time/duration.ts";

const PROGRESS_MS = 5 * SECOND;

export function textResult(lines: string[], isError = false): CallToolResult {
  return { content: [{ type: "text", text: lines.join("\n") }], isError };
}

/** Tells the client that a tool is still at work, since it gives up on one that is silent for a minute. */
export function withProgress<Input>(
  tool: (input: Input, context: ServerContext) => Promise<CallToolResult>,
): (input: Input, context: ServerContext) => Promise<CallToolResult> {
  return async (input, context) => {
    const progressToken = context.mcpReq._meta?.progressToken;
    if (progressToken === undefined) return tool(input, context);
    let progress = 0;
    const tell = (): void => {
      const params = { progressToken, progress: progress++ };
      context.mcpReq.notify({ method: "notifications/progress", params }).catch(() => {});
    };
    tell();
    const timer = setInterval(tell, PROGRESS_MS);
    return tool(input, context).finally(() => clearInterval(timer));
  };
}
