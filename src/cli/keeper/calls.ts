import { join } from "node:path";
import { suggest } from "../../core/parsing/issues.ts";
import { Refusal } from "../../core/refusal.ts";
import { MINUTE } from "../../core/time/duration.ts";
import { publicLine, publicLog, publicProblem } from "../../testbox/evidence.ts";
import { type Proof, readInputs, selectChecks } from "../../testbox/proof.ts";
import { problemLines } from "../../testbox/report/text.ts";
import { writeReport } from "../../testbox/report/write-report.ts";
import type { CommandResult, KeeperCalls, KeeperOptions, TestboxStatus } from "./protocol.ts";

const OUTPUT_CHARACTERS = 200_000;
const EXEC_TIMEOUT_MS = 10 * MINUTE;

/** Why the testbox is not running, with the end of the log. */
export function describeStartProblem({ current: { problem }, redact }: Proof): string | null {
  return problem && problemLines(publicProblem(problem, redact)).join("\n");
}

export function statusOf(
  { current: { testbox, problem }, before, started, redact }: Proof,
  { file, idle }: KeeperOptions,
): TestboxStatus {
  const parts = started().map((part) => ({
    ...part,
    address: String(testbox.runtime.aliases[part.name]),
    ending: testbox.runtime.parts.get(part.name)?.ending()?.description ?? null,
  }));
  return {
    id: testbox.scratch.id,
    file,
    against: before?.ref ?? null,
    idle,
    parts,
    problem: problem && publicLine(problem.message, redact),
  };
}

export function logsOf(
  { current: { testbox }, redact }: Proof,
  wanted: string | undefined,
): ReturnType<KeeperCalls["logs"]> {
  if (wanted !== undefined && !testbox.runtime.parts.has(wanted))
    throw new Refusal(
      "not-found",
      `No service or store is named ${wanted}. ${suggest(wanted, [...testbox.runtime.parts.keys()])}`,
    );
  return [...testbox.runtime.parts.values()]
    .filter(({ name }) => wanted === undefined || name === wanted)
    .map(({ name, log }) => ({
      name,
      log: publicLog(log.since(0), redact, OUTPUT_CHARACTERS),
    }));
}

export async function execIn(
  proof: Proof,
  { file }: KeeperOptions,
  command: string,
  signal: AbortSignal,
): Promise<CommandResult> {
  await proof.current.refresh(await readInputs(file));
  const { runtime, manifest } = proof.current.testbox;
  const finished = await runtime.exec(command, manifest, {
    timeoutMs: EXEC_TIMEOUT_MS,
    signal,
  });
  const problem = describeStartProblem(proof);
  const output = publicLog(finished.output, proof.redact, OUTPUT_CHARACTERS);
  return {
    code: finished.code,
    description: finished.description,
    output: problem ? `${problem}\n\n${output}` : output,
  };
}

export async function checkIn(
  proof: Proof,
  { file }: KeeperOptions,
  { only, out }: Parameters<KeeperCalls["check"]>[0],
  signal: AbortSignal,
): Promise<ReturnType<KeeperCalls["check"]>> {
  const since = performance.now();
  const manifest = await readInputs(file);
  const checks = selectChecks(manifest, only);
  await proof.current.refresh(manifest);
  const leftOut = manifest.checks.length - checks.length;
  const evidence = await proof.check({ checks, since, leftOut, isLast: false, signal });
  return {
    ...evidence,
    report: writeReport(evidence, out ?? join(proof.current.testbox.scratch.folder, "report")),
  };
}
