import { z } from "zod";
import { parseJson } from "../../core/parsing/json.ts";
import { Refusal } from "../../core/refusal.ts";
import type { EndpointReply, EndpointRequest, HttpEndpoint } from "../endpoint.ts";
import type { ServerParts } from "../server-parts.ts";
import type { GithubConfig } from "./config.ts";
import { enqueueFollow } from "./follow-job.ts";
import { enqueueMerge } from "./merge-job.ts";
import { agentsOfMerge, autofixToFollow, checkSignature, mergeIn } from "./webhook.ts";

export function webhookEndpoint(config: GithubConfig | undefined): HttpEndpoint {
  const agents = z.array(z.string()).describe("The agents for which the merge will be looked at.");
  return {
    path: "/v1/github/webhook",
    summary: "GitHub's webhook for pull requests.",
    permission: "signed",
    responses: { 202: z.object({ agents }) },
    async handle({ body, headers }: EndpointRequest, { store, clock }: ServerParts): Promise<EndpointReply> {
      if (!config) throw new Refusal("not-found", "The server's config has no github section.");
      const text = new TextDecoder().decode(body);
      await checkSignature(config, text, headers["x-hub-signature-256"]);
      // GitHub's default content type is a form with the JSON in one field.
      const json = text.startsWith("payload=") ? new URLSearchParams(text).get("payload") : text;
      const payload = parseJson(json ?? "");

      if (headers["x-github-event"] !== "pull_request") return { status: 202, body: { agents: [] } };
      const merge = mergeIn(payload);
      const affected = merge ? agentsOfMerge(config, merge) : [];
      const followed = autofixToFollow(config, payload);
      if (!merge && followed.length === 0) return { status: 202, body: { agents: [] } };
      await store.transaction([], async (transaction) => {
        const now = clock.now();
        if (merge) for (const agent of affected) await enqueueMerge(transaction, agent, merge, now);
        for (const { agent, branch } of followed) await enqueueFollow(transaction, agent, branch, now);
      });
      return { status: 202, body: { agents: affected } };
    },
  };
}
