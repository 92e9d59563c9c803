import { spawn } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { spellDuration } from "../core/time/duration.ts";
import { endProcesses, isStillRunning, MARK_VARIABLE, withMarkedLimit } from "./end-processes.ts";
import type { Variables } from "./environment.ts";
import { createOutputTail, type OutputTail } from "./output-tail.ts";

export const OUTPUT_CHARACTERS = 4_000_000;
/** A process that cannot be found may still hold the pipes open. */
const LAST_OUTPUT_MS = 500;

export interface ProgramOptions {
  /** The program and its arguments. */
  argv: string[];
  cwd: string;
  /** All that it gets. */
  env: Variables;
  input?: string;
  user?: { uid: number; gid: number };
  stopSignal?: NodeJS.Signals;
}

export interface Ending {
  /** Null if a signal ended it, or it could not be started. */
  code: number | null;
  /** Such as "exited with 1". */
  description: string;
}

export interface Program {
  group: number | undefined;
  /** Standard output and standard error together. */
  output: OutputTail;
  stdout: OutputTail;
  ended: Promise<Ending>;
  /** Null while it runs. */
  ending(): Ending | null;
  /** Once it has exited: whether something that it started goes on. */
  hasLeftProcesses(): Promise<boolean>;
  /** Ends it with all that it started. */
  stop(): Promise<void>;
}

export interface Finished extends Ending {
  output: string;
  stdout: string;
  /** The start of its output was dropped. */
  isCut: boolean;
  isTimedOut: boolean;
}

export interface FinishOptions {
  timeoutMs: number;
  /** Takes a program that exits with 0, and leaves a process running, to have failed. */
  mustLeaveNothing?: boolean;
}

/** With -e, a command of several lines fails when any of them does. */
export function inShell(command: string): string[] {
  return ["/bin/sh", "-ec", command];
}

/** Starts a program in a process group of its own, with `mark` in its environment. */
export function startProgram(options: ProgramOptions, mark: string): Program {
  const [file = "", ...args] = withMarkedLimit(options.argv, mark);
  const env = { ...options.env, [MARK_VARIABLE]: mark };
  const child = spawn(file, args, { cwd: options.cwd, env, detached: true, ...options.user });
  const output = createOutputTail(OUTPUT_CHARACTERS);
  const stdout = createOutputTail(OUTPUT_CHARACTERS);
  child.stdout.setEncoding("utf8").on("data", output.append).on("data", stdout.append);
  child.stderr.setEncoding("utf8").on("data", output.append);
  // A program need not read its input.
  child.stdin.on("error", () => {});
  child.stdin.end(options.input);

  let ending: Ending | null = null;
  const ended = new Promise<Ending>((resolve) => {
    child.on("error", ({ message }) =>
      resolve({ code: null, description: `could not be started (${message})` }),
    );
    child.on("exit", (code, signal) =>
      resolve({ code, description: signal ? `was ended by ${signal}` : `exited with ${code}` }),
    );
  }).then((how) => {
    ending = how;
    return how;
  });
  const closed = new Promise((resolve) => child.on("close", resolve));

  const family = { groups: child.pid ? [child.pid] : [], mark };
  const stop = async (): Promise<void> => {
    await endProcesses(family, options.stopSignal);
    await Promise.race([closed, sleep(LAST_OUTPUT_MS, null, { ref: false })]);
    child.stdout.destroy();
    child.stderr.destroy();
  };
  let stopping: Promise<void> | undefined;
  return {
    group: child.pid,
    output,
    stdout,
    ended,
    ending: () => ending,
    hasLeftProcesses: () => isStillRunning(family),
    stop: () => (stopping ??= stop()),
  };
}

/** Waits for a program to exit, ends it if it takes too long, and ends whatever it leaves behind. */
export async function finishProgram(
  program: Program,
  { timeoutMs, mustLeaveNothing }: FinishOptions,
): Promise<Finished> {
  let isTimedOut = false;
  const timer = setTimeout(() => {
    isTimedOut = true;
    void program.stop();
  }, timeoutMs);
  let ending = await program.ended;
  clearTimeout(timer);
  if (isTimedOut) ending = { code: null, description: `did not finish within ${spellDuration(timeoutMs)}` };
  else if (mustLeaveNothing && ending.code === 0 && (await program.hasLeftProcesses()))
    ending = { code: null, description: "left processes running, which were ended" };
  await program.stop();
  return {
    ...ending,
    output: program.output.since(0),
    stdout: program.stdout.since(0),
    isCut: program.output.isCut(),
    isTimedOut,
  };
}
