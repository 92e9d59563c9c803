import type { CallToolResult } from "@modelcontextprotocol/server";

export function textResult(lines: string[], isError = false): CallToolResult {
  return { content: [{ type: "text", text: lines.join("\n") }], isError };
}
