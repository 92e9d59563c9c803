import type { CallToolResult, McpServer } from "@modelcontextprotocol/server";
import { z } from "zod";
import { connect, type RemoteOptions } from "../../local/remote.ts";
import { textResult } from "./tool.ts";

const PAGE_SIZE = "20";

const RESOURCES = [
  {
    name: "rollout",
    order: "the newest first",
    detail: "its phase, its evidence and what it waits for",
    id: "Its id.",
  },
  {
    name: "ticket",
    order: "the most urgent first",
    detail: "its text",
    id: "Its name in Linear, such as ENG-481, or its id.",
  },
  {
    name: "finding",
    order: "the most urgent first",
    detail: "its examples, trend and history",
    id: "Its id.",
  },
];

const listing = z.object({
  agent: z.string().optional(),
  cursor: z.string().optional().describe("The `next` of the page before."),
});

/** Tools that only read from a Scoregate server, as far as the token may. */
export function addServerTools(server: McpServer, options: RemoteOptions): void {
  const read = async (path: string): Promise<CallToolResult> =>
    textResult([JSON.stringify(await connect(options).get(path))]);
  const annotations = { readOnlyHint: true };
  for (const { name, order, detail, id: idHint } of RESOURCES) {
    server.registerTool(
      `list_${name}s`,
      { description: `List the Scoregate server's ${name}s, ${order}.`, inputSchema: listing, annotations },
      (filter) => read(`/${name}s?${new URLSearchParams({ ...filter, limit: PAGE_SIZE })}`),
    );
    server.registerTool(
      `get_${name}`,
      {
        description: `Get one ${name}, with ${detail}.`,
        inputSchema: z.object({
          id: z
            .string()
            .regex(/^[\w-]+$/)
            .describe(idHint),
        }),
        annotations,
      },
      ({ id }) => read(`/${name}s/${id}`),
    );
  }
}
