import type { RemoteOptions } from "../local/remote.ts";
import type { Evidence, ProofVerdict } from "../testbox/evidence.ts";
import type { ProofOptions } from "../testbox/proof.ts";
import { evidenceLines } from "../testbox/report/text.ts";
import { EXIT, type ExitCode } from "./exit.ts";
import { print } from "./output.ts";

const EXIT_CODES: Record<ProofVerdict, ExitCode> = {
  proved: EXIT.done,
  failed: EXIT.aborted,
  "could-not-run": EXIT.badInput,
  unclear: EXIT.undecided,
};

export interface ProofFlags extends RemoteOptions {
  file?: string;
  against?: string;
  config?: string;
}

export function proofOptionsOf({
  file = "testbox.yaml",
  against,
  config = "scoregate.yaml",
  url,
  token,
}: ProofFlags): ProofOptions {
  return { file, against, config, server: { url, token } };
}

export function reportLines(evidence: Evidence & { report: string }): string[] {
  return [...evidenceLines(evidence), `Report: ${evidence.report}`];
}

/** The screenshots are left to the report. */
export function printEvidence(
  options: { json?: boolean },
  evidence: Evidence & { report: string },
): ExitCode {
  const checks = evidence.checks.map(({ before, ...check }) => ({
    ...check,
    screenshot: undefined,
    before: before && { ...before, screenshot: undefined },
  }));
  print(options, { ...evidence, checks }, reportLines(evidence));
  return EXIT_CODES[evidence.verdict];
}
