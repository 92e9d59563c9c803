import { type CaseResult, decideReplay, type ReplayedCase } from "../../core/prove/replay/decide-replay.ts";
import { counted } from "../../core/text/excerpts.ts";
import type { Redact } from "../../core/text/secrets.ts";
import { spellDuration } from "../../core/time/duration.ts";
import { hasTimedOut, withTimeout } from "../../core/time/timeout.ts";
import type { RemoteOptions } from "../../local/remote.ts";
import { couldNotRun, failed, type Observation } from "../checks/observation.ts";
import { asCouldNotRun } from "../checks/prepare-check.ts";
import type { CheckOf } from "../manifest/manifest.ts";
import type { Testbox } from "../running/testbox.ts";
import { askCases, MissedFork } from "./answers.ts";
import { judgeBlind } from "./blind.ts";
import { type Case, fetchKeptCases, readCaseFile } from "./cases.ts";
import { commandJudge } from "./command-judge.ts";
import { casesToShow, exampleOf, worstFirst } from "./examples.ts";
import type { ReplayAnswer } from "./read-answer.ts";
import { replayRule } from "./rule.ts";
import { openScoreCache } from "./score-cache.ts";

export interface ReplayParts {
  after: Testbox;
  /** `key` is all that its answers depend on. */
  before: { testbox: Testbox; key: unknown } | null;
  /** The manifest's folder in the checkout. */
  folder: string;
  server: RemoteOptions;
  configFile: string;
  redact: Redact;
  signal: AbortSignal;
}

export function checkReplay(check: CheckOf<"replay">, parts: ReplayParts): Promise<Observation> {
  return withTimeout(check.timeoutMs, parts.signal, async (signal) => {
    try {
      return await replay(check, { ...parts, signal });
    } catch (error) {
      if (hasTimedOut(signal))
        return couldNotRun(`It did not finish within ${spellDuration(check.timeoutMs)}.`);
      if (!(error instanceof MissedFork)) return asCouldNotRun(error);
      if (error.testbox === parts.after) return failed(error.message);
      return {
        outcome: "unclear",
        seen: `There is nothing to compare with at the old commit: ${error.message}`,
        details: [],
      };
    }
  });
}

async function replay(check: CheckOf<"replay">, parts: ReplayParts): Promise<Observation> {
  const { action } = check;
  const { after, before, signal, redact } = parts;
  const rule = replayRule(action);
  const { scale } = rule;
  const judge = action.judge
    ? commandJudge(action.judge, check, { testbox: after, scale, redact })
    : (await import("./panel-judge.ts")).panelJudge(parts.configFile, scale);
  const cases =
    typeof action.cases === "string"
      ? readCaseFile(parts.folder, action.cases, scale)
      : await fetchKeptCases(parts.server, action.cases.agent);

  const { service, path, headers, body, answer } = action;
  const canCache = before !== null && judge.identity !== null;
  const cache = canCache
    ? await openScoreCache([
        before.key,
        check.through,
        service,
        path,
        headers,
        body,
        answer,
        judge.identity,
        scale,
      ])
    : null;
  const askBefore = async (some: Case[]): Promise<Map<string, ReplayAnswer>> =>
    before ? askCases(some, check, before.testbox, signal) : new Map();
  const uncached = cases.filter((one) => cache?.get(one) === undefined);
  const [askingAfter, askingBefore] = [askCases(cases, check, after, signal), askBefore(uncached)];
  // If both sides fail, the change's failure is the one that counts.
  askingBefore.catch(() => {});
  const [newAnswers, oldAnswers] = [await askingAfter, await askingBefore];
  // Only answers are cached, which makes a flaky old commit look reliable. So if the change misses any, both are asked afresh.
  if ([...newAnswers.values()].some(({ kind }) => kind === "unanswered")) {
    for (const [id, answer] of await askBefore(cases.filter(({ id }) => !oldAnswers.has(id))))
      oldAnswers.set(id, answer);
  }
  const sides = oldAnswers.size > 0 ? [newAnswers, oldAnswers] : [newAnswers];
  const [newResults, oldResults] = await judgeBlind(sides, judge, signal);
  signal.throwIfAborted();

  const replayed = cases.map((one): ReplayedCase => {
    const { id, category, atLeast } = one;
    const cached = oldAnswers.has(id) ? undefined : cache?.get(one);
    const earlier =
      cached === undefined ? (oldResults?.get(id) ?? null) : { kind: "scored" as const, score: cached };
    if (cached === undefined && earlier?.kind === "scored") cache?.set(one, earlier.score);
    return { id, category, atLeast, before: earlier, after: newResults?.get(id) as CaseResult };
  });
  await cache?.save();

  const { result, message, test } = decideReplay(replayed, rule);
  const ordered = worstFirst(replayed, rule);
  const fromCache = before ? cases.length - oldAnswers.size : 0;
  // Kept cases are users' words, so only their ids and scores are shown.
  const shown = typeof action.cases === "string" ? casesToShow(ordered, rule, cases) : [];
  // The cache holds no words, so the old commit answers these again.
  const askedAgain = await askBefore(shown.filter(({ id }) => !oldAnswers.has(id)));
  const details = shown.map((one) =>
    exampleOf(
      one,
      newAnswers.get(one.id) as ReplayAnswer,
      oldAnswers.get(one.id) ?? askedAgain.get(one.id),
      redact,
    ),
  );
  const againNote =
    askedAgain.size > 0 ? ", so the earlier answers shown are new ones, which were not scored" : "";
  const cacheNote = fromCache > 0 ? ` The cache had ${counted(fromCache, "earlier score")}${againNote}.` : "";
  return { outcome: result, seen: message + cacheNote, details, replay: { test, cases: ordered } };
}
