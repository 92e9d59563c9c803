import { messageOf, Refusal } from "../../core/refusal.ts";
import { printable } from "../../core/text/excerpts.ts";
import { findCommit } from "../../local/git.ts";
import { findGithubRepository, refuseGithubFailure } from "../../local/github-repository.ts";
import { describeCheck } from "../../testbox/checks/describe-check.ts";
import { readRevision } from "../../testbox/current.ts";
import { type Evidence, publicPlan } from "../../testbox/evidence.ts";
import type { Check } from "../../testbox/manifest/manifest.ts";
import { readManifest } from "../../testbox/manifest/read-manifest.ts";
import { type ProofOptions, readInputs, selectChecks } from "../../testbox/proof.ts";
import { prove } from "../../testbox/prove.ts";
import {
  announceRun,
  type PullRequestTarget,
  postEvidence,
  postPlan,
  postStatus,
  readHead,
} from "../../testbox/pull-request.ts";
import { evidenceMarkdown, planMarkdown } from "../../testbox/report/markdown.ts";
import { planLines } from "../../testbox/report/text.ts";
import { writeReport } from "../../testbox/report/write-report.ts";
import { findCheckout } from "../../testbox/running/checkout.ts";
import { EXIT, type ExitCode } from "../exit.ts";
import { actionsRunUrl, addToJobSummary } from "../github-actions.ts";
import { print, redraw } from "../output.ts";
import { type ProofFlags, printEvidence, proofOptionsOf } from "../proof-output.ts";
import { abortOnInterrupt } from "../signals.ts";

interface ProveFlags extends ProofFlags {
  out?: string;
  pr?: string;
  plan?: boolean;
}

export async function proveCommand(flags: ProveFlags): Promise<ExitCode> {
  const options = proofOptionsOf(flags);
  const target =
    flags.pr === undefined ? null : await findTarget(options.file, flags.pr).catch(refuseGithubFailure);
  if (flags.plan) return showPlan(flags, options.file, target);

  if (target) await announceRun(target).catch(refuseGithubFailure);
  const evidence = await proveUntilInterrupted(options).catch(async (error: unknown) => {
    // Otherwise the commit would stay pending. The error that matters is the first.
    if (target) await postStatus(target, "error", `Could not run: ${messageOf(error)}`).catch(() => {});
    throw error;
  });
  const code = printEvidence(flags, { ...evidence, report: writeReport(evidence, flags.out) });
  addToJobSummary(process.env, evidenceMarkdown(evidence, null));
  if (!target) return code;
  if (target.revision.hasEdits)
    console.error("The commit gets no status, since `git status` shows changes that are not in it.");
  try {
    await postEvidence(target, evidence).catch(refuseGithubFailure);
    return code;
  } catch (error) {
    // Not thrown, since the evidence has been printed, and with --json nothing may follow it.
    console.error(`The evidence is not on the pull request. ${messageOf(error)}`);
    return evidence.verdict === "failed" ? code : EXIT.badInput;
  }
}

async function proveUntilInterrupted(options: ProofOptions): Promise<Evidence> {
  const manifest = await readInputs(options.file);
  const signal = abortOnInterrupt();
  const onCheck = ({ number }: Check): void =>
    redraw(process.stderr, `Check ${number} of ${manifest.checks.length}…`);
  redraw(process.stderr, "Starting the testbox…");
  try {
    return await prove(manifest, options, { signal, onCheck });
  } catch (error) {
    throw signal.aborted ? new Refusal("conflict", "Interrupted. The testbox has been removed.") : error;
  } finally {
    redraw(process.stderr, "");
  }
}

async function showPlan(
  flags: ProveFlags,
  file: string,
  target: PullRequestTarget | null,
): Promise<ExitCode> {
  const checks = selectChecks(readManifest(file, null)).map((check) =>
    publicPlan(describeCheck(check), printable),
  );
  if (target) await postPlan(target, planMarkdown(checks, target.revision)).catch(refuseGithubFailure);
  print(flags, { checks }, planLines(checks));
  return EXIT.done;
}

async function findTarget(file: string, given: string): Promise<PullRequestTarget> {
  if (!/^[1-9]\d{0,8}$/.test(given))
    throw new Refusal("invalid", "--pr must be the number of a pull request.");
  const checkout = await findCheckout(file);
  const revision = await readRevision(checkout);
  if (!revision)
    throw new Refusal("invalid", "--pr needs a commit, and the manifest is in no git repository.");
  const pull = { github: await findGithubRepository(checkout.root), number: Number(given) };
  // By default, Actions checks out a trial merge, whose second parent is the pull request's head.
  const head = await readHead(pull);
  const secondParent = await findCommit(checkout.root, "HEAD^2");
  const commit = secondParent === head ? head : revision.commit;
  return {
    ...pull,
    manifest: checkout.manifest,
    revision: { ...revision, commit },
    url: actionsRunUrl(process.env),
  };
}
