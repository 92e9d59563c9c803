import { randomUUID } from "node:crypto";
import type { Alert } from "../chat/alert.ts";
import { destinationFor } from "../chat/config.ts";
import { connectGithub } from "../github/api.ts";
import { suggest } from "../input/issues.ts";
import { messageOf } from "../input/refusal.ts";
import { JobFailure } from "../jobs/outcome.ts";
import type { JudgeConfig } from "../judge/config.ts";
import { createPanel } from "../judge/panel.ts";
import { TEST_TRANSCRIPT } from "../judge/prompts.ts";
import { connectLinear } from "../linear/api.ts";
import { findTeam } from "../linear/issues.ts";
import { readStates } from "../linear/standing.ts";
import { readScores } from "../sources/langfuse.ts";
import { tryDatabase } from "../store/store.ts";
import { SECOND, toIso } from "../time/duration.ts";
import { queryHourly } from "../triage/prometheus.ts";
import { type Config, checkAddress } from "./config.ts";
import { createLog } from "./log.ts";

const TIMEOUT_MS = 15 * SECOND;

export interface Check {
  name: string;
  ok: boolean;
  detail: string;
}

/** Tries everything that the config names, so that a wrong key is found before the first rollback. */
export function runChecks(config: Config): Promise<Check[]> {
  const { linear, github, chat, judge, sources, triage } = config;
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  const check = (name: string, success: string, attempt: () => unknown): Promise<Check> =>
    Promise.resolve()
      .then(attempt)
      .then(
        () => ({ name, ok: true, detail: success }),
        (error: unknown) => ({ name, ok: false, detail: messageOf(error) }),
      );
  const alert: Alert = {
    event: "test",
    at: toIso(Date.now()),
    agent: "",
    rolloutId: null,
    headline: "This is a test by `scoregate check`. Alerts will arrive here.",
    details: [],
    links: [],
  };
  const thread = { get: async () => null, set: async () => {} };

  return Promise.all([
    check("config", "is valid", () => checkAddress(config)),
    check("database", "can be opened", () => tryDatabase(config.database, createLog("silent"))),
    ...(linear
      ? [
          check("linear", `has the team ${linear.team}`, () =>
            findTeam(connectLinear(linear, signal, Date.now), linear.team),
          ),
        ]
      : []),
    ...(linear && triage.enabled
      ? [
          check("triage", `finds the state ${triage.reviewState}`, async () => {
            const names = (await readStates(connectLinear(linear, signal, Date.now), linear.team)).map(
              ({ name }) => name,
            );
            if (!names.some((name) => name.toLowerCase() === triage.reviewState.toLowerCase()))
              throw new Error(
                `the team has no state named ${triage.reviewState}. ${suggest(triage.reviewState, names)}`,
              );
          }),
        ]
      : []),
    ...(["alerts", "resources"] as const).flatMap((name) => {
      const { prometheus } = triage;
      const query = prometheus?.[name];
      const period = { agent: "check", from: Date.now() - TIMEOUT_MS, to: Date.now() };
      return query
        ? check(`prometheus:${name}`, "runs the query", () => queryHourly(prometheus, query, period))
        : [];
    }),
    ...(judge?.panel ?? []).map((one) =>
      check(`judge:${one.name}`, `graded a test transcript with ${one.model}`, async () => {
        const panel = createPanel({ ...(judge as JudgeConfig), panel: [one] });
        const { missing } = await panel.grade(TEST_TRANSCRIPT);
        const why = missing[0]?.why ?? panel.seats[0]?.lastMiss;
        if (why) throw new Error(why);
      }),
    ),
    ...sources.langfuse.map((source) =>
      check(`langfuse:${source.agent}`, "answers", () =>
        readScores(source, { from: Date.now() - TIMEOUT_MS, to: Date.now() }),
      ),
    ),
    ...chat.map((destination) =>
      check(`chat:${destination.name}`, "took a test message", async () => {
        const outcome = await destinationFor(destination).send(alert, {
          id: `msg_${randomUUID()}`,
          now: Date.now(),
          signal,
          thread,
        });
        if (outcome.kind !== "done") throw new JobFailure(outcome);
      }),
    ),
    ...(github?.agents ?? []).map(({ name, repository, branch }) =>
      check(
        `github:${name}`,
        `can read ${repository}`,
        () =>
          github && connectGithub(github, repository, signal, Date.now)("GET /branches/{branch}", { branch }),
      ),
    ),
  ]);
}
