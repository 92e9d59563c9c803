import { assignmentsRecord } from "../../core/measure/evidence/assignments.ts";
import type { App, Services } from "../context.ts";
import { agentParams } from "../requests.ts";
import { viewReceipt } from "../views/receipt.ts";
import { receiptView } from "../views/schemas.ts";

export function assignmentRoutes(app: App, { intake }: Services): void {
  app.post(
    "/v1/agents/:agent/assignments",
    {
      config: { permission: "report" },
      schema: {
        summary: "Report how often each arm was assigned, so that replies that go missing show.",
        params: agentParams,
        body: assignmentsRecord,
        response: { 200: receiptView },
      },
    },
    async ({ params, body }) =>
      viewReceipt(await intake(params.agent, [{ index: 0, kind: "assignments", record: body }])),
  );
}
