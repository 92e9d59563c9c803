import { createHash } from "node:crypto";
import type { RouteShorthandOptions } from "fastify";
import { z } from "zod";
import { assign, isDrawn, type Split } from "../../core/decide/split/split.ts";
import { agentNames } from "../../store/agents.ts";
import { requireAgent } from "../access.ts";
import { type App, type Services, visibleAgents } from "../context.ts";
import { describeError } from "../problems.ts";

/** An agent is two flags, since a flag has one type: its name for the variant's id, and this after it for the config. */
const CONFIG_SUFFIX = ":config";

const evaluation = z.object({ context: z.looseObject({ targetingKey: z.string().min(1) }) });
type Context = z.output<typeof evaluation>["context"];

const NO_SUBJECT = {
  errorCode: "TARGETING_KEY_MISSING",
  errorDetails: "context.targetingKey must name the user or thread.",
};

/** The context's keys are the subject's attributes. */
function evaluate(key: string, split: Split, context: Context): object {
  const { variant, arm, config, sampleRate, audience } = assign(split, context.targetingKey, context);
  // With no value, the caller keeps its own default.
  const value = key.endsWith(CONFIG_SUFFIX) ? (config ?? undefined) : variant;
  const whyThisArm = isDrawn(audience) ? "SPLIT" : "TARGETING_MATCH";
  return {
    key,
    value,
    variant,
    reason: split.canary ? whyThisArm : "STATIC",
    metadata: { arm, sampleRate, audience },
  };
}

export function ofrepRoutes(app: App, { store, splits }: Services): void {
  const splitsOf = async (names: string[]): Promise<Split[]> =>
    (await Promise.all(names.map(splits.current))).filter((split) => split !== null);

  app.register(async (scope) => {
    scope.setErrorHandler((error: Error, request, reply) => {
      const [status, errorDetails] = describeError(error, request);
      reply.status(status).send({
        ...(request.params as object),
        errorCode: status === 400 ? "PARSE_ERROR" : "GENERAL",
        errorDetails,
      });
    });
    const route = (summary: string): RouteShorthandOptions => ({
      config: { permission: "assign" },
      schema: { summary },
    });

    scope.post<{ Params: { key: string } }>(
      "/ofrep/v1/evaluate/flags/:key",
      route("OpenFeature: one agent's assignment."),
      async (request, reply) => {
        const { key } = request.params;
        const name = key.endsWith(CONFIG_SUFFIX) ? key.slice(0, -CONFIG_SUFFIX.length) : key;
        requireAgent(request.principal, name);
        const [split] = /^[\w.-]+$/.test(name) ? await splitsOf([name]) : [];
        if (!split)
          return reply
            .status(404)
            .send({ key, errorCode: "FLAG_NOT_FOUND", errorDetails: "No agent has this name." });
        const context = evaluation.safeParse(request.body).data?.context;
        return context ? evaluate(key, split, context) : reply.status(400).send({ key, ...NO_SUBJECT });
      },
    );

    scope.post(
      "/ofrep/v1/evaluate/flags",
      route("OpenFeature: every agent's assignment."),
      async (request, reply) => {
        const context = evaluation.safeParse(request.body).data?.context;
        if (!context) return reply.status(400).send(NO_SUBJECT);
        const names = await store.read(
          async (db) => (await visibleAgents(db, request.principal)) ?? agentNames(db),
        );
        const flags = (await splitsOf(names))
          .sort((left, right) => (left.agent < right.agent ? -1 : 1))
          .flatMap((split) =>
            [split.agent, split.agent + CONFIG_SUFFIX].map((key) => evaluate(key, split, context)),
          );
        const etag = `"${createHash("sha256").update(JSON.stringify(flags)).digest("base64url")}"`;
        reply.header("etag", etag);
        return request.headers["if-none-match"] === etag ? reply.status(304).send() : { flags };
      },
    );
  });
}
