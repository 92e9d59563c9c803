import { z } from "zod";
import { QUALITIES } from "../../core/decide/policy/scale.ts";
import { compareVerdicts, negateCounts } from "../../core/measure/judging/calibration.ts";
import { identifier } from "../../core/parsing/fields.ts";
import { section } from "../../core/parsing/issues.ts";
import { Refusal } from "../../core/refusal.ts";
import { takeForReview } from "../../judge/review-queue.ts";
import { addAgreement } from "../../store/agreement.ts";
import { addAuditEntry } from "../../store/audit.ts";
import type { Db } from "../../store/schema.ts";
import { findTranscript, saveTranscript, type Transcript } from "../../store/transcripts.ts";
import type { Principal } from "../access.ts";
import { type App, type Services, visibleAgents } from "../context.ts";
import { notFound } from "../not-found.ts";
import { agentParams, pageQuery } from "../requests.ts";
import { judgesView, reviewView, transcriptView, viewJudges } from "../views/judges.ts";

const NO_TRANSCRIPT = "There is no such transcript. It was not sampled, or it has expired.";

const readerId = identifier.optional().describe("Tells apart people who share a token.");

export function judgeRoutes(app: App, services: Services): void {
  const { store, clock, audit } = services;
  const params = agentParams.extend({ id: identifier });
  const operate = { permission: "operate" } as const;
  const getTranscript = async (db: Db, { agent, id }: z.infer<typeof params>): Promise<Transcript> => {
    const transcript = await findTranscript(db, agent, id, clock.now());
    if (!transcript) throw await notFound(db, { agent, id }, NO_TRANSCRIPT);
    return transcript;
  };
  const recordRead = ({ name }: Principal, { agent, id }: Transcript): Promise<void> =>
    audit.recordOnce({
      actor: name,
      action: "read-transcript",
      agent,
      interactionId: id,
      detail: "Read a transcript.",
    });

  app.get(
    "/v1/judges",
    {
      config: { permission: "view" },
      schema: { summary: "The state of the panel and of polled sources.", response: { 200: judgesView } },
    },
    ({ principal }) => store.read((db) => viewJudges(db, services, principal)),
  );

  app.get(
    "/v1/agents/:agent/transcripts/:id",
    {
      config: operate,
      schema: {
        summary: "A transcript, with each judge's verdict.",
        params,
        response: { 200: transcriptView },
      },
    },
    async (request) => {
      const transcript = await store.read((db) => getTranscript(db, request.params));
      await recordRead(request.principal, transcript);
      return transcript;
    },
  );

  app.get(
    "/v1/reviews/next",
    {
      config: operate,
      schema: {
        summary:
          "A transcript for a person to grade, without the panel's answer. Others are not given it meanwhile.",
        querystring: pageQuery.pick({ cursor: true }).extend({ reader: readerId }),
        response: { 200: reviewView },
      },
    },
    async ({ query: { cursor, reader = "" }, principal }) => {
      const agents = await store.read((db) => visibleAgents(db, principal));
      const found = await takeForReview(
        store,
        { reader: `${principal.name} ${reader}`, agents, cursor },
        clock.now(),
      );
      if (found.next) await recordRead(principal, found.next);
      return found;
    },
  );

  app.get(
    "/v1/agents/:agent/transcripts/:id/review",
    {
      config: operate,
      schema: {
        summary: "Whether a person has graded a transcript. It gives none of its words.",
        params,
        response: { 200: z.object({ isGraded: z.boolean() }) },
      },
    },
    async ({ params: which }) => {
      const { review } = await store.read((db) => getTranscript(db, which));
      return { isGraded: review !== null };
    },
  );

  app.post(
    "/v1/agents/:agent/transcripts/:id/review",
    {
      config: operate,
      schema: {
        summary: "Grade a transcript. It changes no score.",
        params,
        body: section({
          quality: z.enum(QUALITIES),
          reader: readerId,
          replaces: z
            .enum(QUALITIES)
            .optional()
            .describe("The grade that it has, to change that. A reader's own needs none."),
        }),
        response: { 200: transcriptView },
      },
    },
    ({ params: which, body: { quality, replaces, reader }, principal: { name } }) =>
      store.transaction([which.agent], async ({ db }) => {
        const transcript = await getTranscript(db, which);
        const { agent, id, result, review } = transcript;
        if (!result) throw new Refusal("conflict", "It has not been judged yet.");
        if (review?.by === name && review.quality === quality) return transcript;
        const isOwn = review?.by === name && reader !== undefined && review.reader === reader;
        if (review && !isOwn && review.quality !== replaces)
          throw new Refusal(
            "conflict",
            `${review.by} has graded this transcript meanwhile. Your grade was not recorded.`,
          );
        if (review?.at !== undefined)
          await addAgreement(db, agent, negateCounts(compareVerdicts(result, review.quality)), review.at);

        const at = clock.now();
        const reviewed = { ...transcript, review: { quality, by: name, reader, at } };
        await saveTranscript(db, reviewed, false);
        await addAgreement(db, agent, compareVerdicts(result, quality), at);
        const detail = review
          ? `Changed the grade from ${review.quality} to ${quality}.`
          : `Graded it ${quality}.`;
        await addAuditEntry(db, { at, actor: name, action: "grade", agent, interactionId: id, detail });
        return reviewed;
      }),
  );
}
