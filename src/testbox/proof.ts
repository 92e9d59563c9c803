import { dirname } from "node:path";
import { Refusal } from "../core/refusal.ts";
import type { Redact } from "../core/text/secrets.ts";
import type { RemoteOptions } from "../local/remote.ts";
import { openScratch, type Scratch } from "../local/scratch.ts";
import { type Before, resolveAgainst, startBefore } from "./before.ts";
import { lazyBrowser } from "./checks/browser.ts";
import { describeCheck } from "./checks/describe-check.ts";
import { couldNotRun } from "./checks/observation.ts";
import { type Current, startCurrent } from "./current.ts";
import {
  type CheckEvidence,
  decideVerdict,
  type Evidence,
  publicLine,
  publicPlan,
  publicProblem,
  type StartedPart,
} from "./evidence.ts";
import type { Check, Manifest } from "./manifest/manifest.ts";
import { readManifest } from "./manifest/read-manifest.ts";
import { findCrashes, findSourceConnections } from "./problems.ts";
import { replayRule } from "./replay/rule.ts";
import { runChecks, usesKeptCases } from "./run-checks.ts";
import { findCheckout } from "./running/checkout.ts";
import { newSession } from "./running/session.ts";
import { redactorOf } from "./secrets.ts";

const LENT_FILES_LISTED = 20;

export interface ProofOptions {
  file: string;
  against?: string;
  /** The server's config, for its judge panel. */
  config: string;
  /** Where kept cases are. */
  server: RemoteOptions;
}

export interface CheckRequest {
  checks: Check[];
  /** When the work began, by `performance.now()`. */
  since: number;
  /** How many of the manifest's checks were not asked for. */
  leftOut: number;
  /** The testbox goes down after these checks. */
  isLast: boolean;
  signal: AbortSignal;
  onCheck?(check: Check): void;
}

/** The testbox of a change and, with `--against`, that of the commit before it. */
export interface Proof {
  current: Current;
  before: Before | null;
  redact: Redact;
  started(): StartedPart[];
  check(request: CheckRequest): Promise<Evidence>;
  close(): Promise<void>;
}

/** Reads the manifest and the cases that it names, so that nothing starts unless all of it is right. */
export async function readInputs(file: string): Promise<Manifest> {
  const manifest = readManifest(file, process.env);
  for (const check of manifest.checks) {
    if (check.kind !== "replay" || typeof check.action.cases !== "string") continue;
    const { readCaseFile } = await import("./replay/cases.ts");
    readCaseFile(dirname(file), check.action.cases, replayRule(check.action).scale);
  }
  return manifest;
}

/** By their numbers, or by a part of their claims. Without `wanted`, all of them. */
export function selectChecks({ checks }: Manifest, wanted: string[] = []): Check[] {
  if (checks.length === 0)
    throw new Refusal("invalid", "The manifest has no checks, so there is nothing to prove.");
  const isNamed = ({ number, claim }: Check, name: string): boolean =>
    /^\d+$/.test(name) ? Number(name) === number : claim.toLowerCase().includes(name.toLowerCase());
  const unknown = wanted.find((name) => !checks.some((check) => isNamed(check, name)));
  if (unknown !== undefined)
    throw new Refusal("not-found", `No check has the number or claim ${JSON.stringify(unknown)}.`);
  return checks.filter((check) => wanted.length === 0 || wanted.some((name) => isNamed(check, name)));
}

/** Starts the testboxes. One that fails to start is still returned, with its problem. `stop` closes them. */
export async function openProof(
  manifest: Manifest,
  options: ProofOptions,
  stop: AbortSignal,
): Promise<Proof> {
  const buildsNothing = !Object.values(manifest.services).some(({ build }) => build);
  if (options.against !== undefined && manifest.cluster && buildsNothing)
    throw new Refusal(
      "invalid",
      "--against needs a fork with a build. Without one, both sides would run the same image.",
    );
  const checkout = await findCheckout(options.file);
  const against = options.against === undefined ? null : await resolveAgainst(checkout, options.against);
  const scratches: Scratch[] = [];
  const closeScratches = async (): Promise<void> => {
    await Promise.all(scratches.map((scratch) => scratch.close()));
  };
  let current: Current;
  let before: Before | null;
  try {
    scratches.push(await openScratch(stop));
    if (against) scratches.push(await openScratch(stop));
    const [own, other] = scratches as [Scratch, Scratch];
    [current, before] = await Promise.all([
      startCurrent(own, checkout, manifest),
      against && startBefore(other, checkout, against, manifest),
    ]);
  } catch (error) {
    await closeScratches();
    throw error;
  }

  const { testbox } = current;
  const browser = lazyBrowser(testbox.scratch);
  const testboxes = before ? [testbox, before.testbox] : [testbox];
  // Made anew each time, since an edited manifest can name more variables.
  const redactor = (): Redact => redactorOf(testboxes);
  const started = (): StartedPart[] =>
    [...testbox.runtime.parts.values()].map(({ name, how, differences = [], ms }) => ({
      name,
      how: publicLine(how, redactor()),
      differences: differences.map((one) => publicLine(one, redactor())),
      ms,
    }));

  const check = async (request: CheckRequest): Promise<Evidence> => {
    const { checks, since, leftOut, isLast, signal, onCheck = () => {} } = request;
    const redact = redactor();
    // Some of the checks may rest on a sign-in that an earlier run made. All of them start afresh.
    for (const one of leftOut === 0 ? testboxes : []) one.session = newSession(one.session.secrets);
    const sources = { folder: dirname(options.file), server: options.server, configFile: options.config };
    const results = current.problem
      ? checks.map((one) => notRun(one, redact))
      : await runChecks(checks, {
          after: testbox,
          before,
          browser,
          redact,
          signal,
          onCheck,
          isLast,
          ...sources,
        });
    await testbox.runtime.settle(signal);
    const crashes = current.problem
      ? [current.problem]
      : findCrashes(testbox, isLast && checks.some(usesKeptCases));
    // What a service does as it shuts down is audited too.
    if (isLast) await testbox.runtime.stopServices();
    const audit = await testbox.runtime.audit();
    const found = [...crashes, ...findSourceConnections(audit)];
    const problems = found.map((problem) => publicProblem(problem, redact));
    signal.throwIfAborted();
    return {
      ...decideVerdict(results, problems, leftOut),
      manifest: checkout.manifest,
      revision: current.revision,
      against: against && {
        ...against,
        refusal: before?.refusal ? publicLine(before.refusal, redact) : null,
        lent: (before?.lent ?? []).slice(0, LENT_FILES_LISTED).map((file) => publicLine(file, redact)),
        problem: before?.problem ? publicProblem(before.problem, redact) : null,
      },
      problems,
      checks: results,
      audit,
      started: started(),
      ms: performance.now() - since,
    };
  };
  const close = async (): Promise<void> => {
    await browser.close().catch(() => {});
    await closeScratches();
  };
  return { current, before, redact: (text) => redactor()(text), started, check, close };
}

function notRun(check: Check, redact: Redact): CheckEvidence {
  return {
    ...publicPlan(describeCheck(check), redact),
    ...couldNotRun("The testbox did not start."),
    ms: 0,
    before: null,
  };
}
