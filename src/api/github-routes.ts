import { z } from "zod";
import { checkSignature, mergeJobs } from "../github/webhook.ts";
import { Refusal } from "../input/refusal.ts";
import { enqueue } from "../jobs/queue.ts";
import type { App, Services } from "./context.ts";
import { parseJson } from "./requests.ts";

export function githubRoutes(app: App, { store, clock, github }: Services): void {
  app.register(async (scope) => {
    // The signature is over the body as it was sent.
    scope.removeAllContentTypeParsers();
    scope.addContentTypeParser("*", { parseAs: "string" }, async (_: unknown, body: string) => body);
    scope.post(
      "/v1/github/webhook",
      {
        config: { permission: "signed" },
        schema: {
          summary: "GitHub's webhook for pull requests.",
          security: [],
          response: {
            202: z.object({
              agents: z.array(z.string()).describe("The agents for which the merge will be looked at."),
            }),
          },
        },
      },
      async ({ body, headers }, reply) => {
        if (!github) throw new Refusal("not-found", "The server's config has no github section.");
        const text = String(body ?? "");
        await checkSignature(github, text, headers["x-hub-signature-256"]);
        // GitHub's default content type is a form with the JSON in one field.
        const payload = parseJson(
          text.startsWith("payload=") ? (new URLSearchParams(text).get("payload") ?? "") : text,
        );
        const jobs = headers["x-github-event"] === "pull_request" ? mergeJobs(github, payload) : [];
        await store.write([], async (transaction) => {
          for (const job of jobs) await enqueue(transaction, job, clock.now());
        });
        return reply.status(202).send({ agents: jobs.map(({ agent }) => agent) });
      },
    );
  });
}
