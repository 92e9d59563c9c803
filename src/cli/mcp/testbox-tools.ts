import type { CallToolResult, McpServer } from "@modelcontextprotocol/server";
import { z } from "zod";
import { endOf } from "../../core/text/excerpts.ts";
import type { Evidence } from "../../testbox/evidence.ts";
import { readInputs } from "../../testbox/proof.ts";
import { prove } from "../../testbox/prove.ts";
import { writeReport } from "../../testbox/report/write-report.ts";
import { callKeeper, findOneTestbox, findTestboxes, startKeeper } from "../keeper/client.ts";
import { logLines, statusLines } from "../keeper/describe.ts";
import { type ProofFlags, proofOptionsOf, reportLines } from "../proof-output.ts";
import { textResult, withProgress } from "./tool.ts";

/** What a model is given of a log or an output. */
const OUTPUT_CHARACTERS = 20_000;
const SCREENSHOTS = 3;

const start = z.object({
  file: z.string().optional().describe("The manifest. The default is testbox.yaml."),
  against: z.string().optional().describe("A commit to run beside it, such as main. A replay needs one."),
});
const which = z.object({ id: z.string().optional().describe("Needed only when several testboxes are up.") });

/** A check that fails is a result, and no error of the tool. */
function evidenceResult(evidence: Evidence & { report: string }): CallToolResult {
  const pictures: CallToolResult["content"] = [];
  for (const { outcome, screenshot } of evidence.checks) {
    if (outcome === "failed" && screenshot && pictures.length < SCREENSHOTS)
      pictures.push({ type: "image", data: screenshot, mimeType: "image/png" });
  }
  return { content: [...textResult(reportLines(evidence)).content, ...pictures] };
}

export function addTestboxTools(server: McpServer, flags: ProofFlags): void {
  server.registerTool(
    "prove",
    {
      description:
        "Start a testbox, run every check of the manifest, and stop it. Use it for the final verdict.",
      inputSchema: start,
    },
    withProgress(async (given, { mcpReq: { signal } }) => {
      const options = proofOptionsOf({ ...flags, ...given });
      const evidence = await prove(await readInputs(options.file), options, { signal });
      return evidenceResult({ ...evidence, report: writeReport(evidence, undefined) });
    }),
  );
  server.registerTool(
    "testbox_up",
    {
      description:
        "Start the manifest's services and private stores, in a copy of the checkout, and keep them up.",
      inputSchema: start,
    },
    withProgress(async (given) => {
      const options = { ...proofOptionsOf({ ...flags, ...given }), idle: "30m", isAttached: true };
      return textResult(statusLines(await startKeeper(options)));
    }),
  );
  server.registerTool(
    "testbox_check",
    {
      description:
        "Run checks in a testbox that is up. Edited files are copied in first and the services restarted. Stores keep their data.",
      inputSchema: which.extend({
        only: z
          .array(z.coerce.string())
          .optional()
          .describe("Numbers of checks, or parts of their claims. The default is all."),
      }),
    },
    withProgress(async ({ id, only }, { mcpReq: { signal } }) =>
      evidenceResult(await callKeeper(await findOneTestbox({ id }), "check", { only }, signal)),
    ),
  );
  server.registerTool(
    "testbox_exec",
    {
      description:
        "Run a shell command in a testbox's copy of the checkout. Each service and store has its address in NAME_URL.",
      inputSchema: which.extend({ command: z.string() }),
    },
    withProgress(async ({ id, command }, { mcpReq: { signal } }) => {
      const { description, output } = await callKeeper(
        await findOneTestbox({ id }),
        "exec",
        { command },
        signal,
      );
      return textResult([`It ${description}.`, endOf(output, OUTPUT_CHARACTERS)]);
    }),
  );
  server.registerTool(
    "testbox_logs",
    {
      description: "Read the end of a service's or a store's log, or of all.",
      inputSchema: which.extend({ name: z.string().optional() }),
      annotations: { readOnlyHint: true },
    },
    async ({ id, name }) => {
      const logs = await callKeeper(await findOneTestbox({ id }), "logs", { name });
      return textResult(
        logLines(logs.map((one) => ({ ...one, log: endOf(one.log, OUTPUT_CHARACTERS / logs.length) }))),
      );
    },
  );
  server.registerTool(
    "testbox_status",
    {
      description: "List the testboxes that are up, with their addresses.",
      inputSchema: which,
      annotations: { readOnlyHint: true },
    },
    async ({ id }) => {
      const found = await findTestboxes({ id });
      return textResult(found.length > 0 ? found.flatMap(statusLines) : ["No testbox is up here."]);
    },
  );
  server.registerTool(
    "testbox_down",
    { description: "Stop a testbox, and delete its copy and its stores.", inputSchema: which },
    async ({ id }) => {
      const stopped = await callKeeper(await findOneTestbox({ id }), "down", {});
      return textResult([`Testbox ${stopped.id} is down.`]);
    },
  );
}
