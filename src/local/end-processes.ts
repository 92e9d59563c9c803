import { existsSync, readdirSync, readFileSync } from "node:fs";
import { findProgram } from "./find-program.ts";
import { waitUntil } from "./wait-until.ts";

/** Every program that is started gets this variable, by which a child that has left its process group is still found. */
export const MARK_VARIABLE = "STARTED_BY_SCOREGATE";

const GRACE_MS = 2000;

/**
 * A daemon that renames itself, as Redis and NGINX do, writes over its variables. So a shell command is also marked by
 * its limit of file locks, which every child inherits and which Linux does not enforce.
 */
export function withMarkedLimit(argv: string[], mark: string): string[] {
  const prlimit = argv.includes("/bin/sh") && findProgram("prlimit");
  return prlimit ? [prlimit, `--locks=${digitsOf(mark)}:`, "--", ...argv] : argv;
}

/** A mark is a scratch's id and then a program's number. Its digits begin with those of the id alone, as it does. */
function digitsOf(mark: string): string {
  const [id = "", program] = mark.split("-");
  const ofId = String(Number.parseInt(id.slice(1), 16)).padStart(14, "0");
  return ofId + (program ? program.padStart(5, "0").slice(-5) : "");
}

/** The processes that came from some programs that we started. */
export interface ProcessFamily {
  groups: number[];
  /** How the value of their mark begins. */
  mark: string;
}

/** Asks a family to end, and kills what is left after a moment. */
export async function endProcesses(family: ProcessFamily, signal: NodeJS.Signals = "SIGTERM"): Promise<void> {
  const running = findProcesses(family);
  if (running.length === 0) return;
  for (const id of running) sendSignal(id, signal);
  const isEmpty = (ids: number[]): boolean => ids.length === 0;
  await waitUntil(() => findProcesses(family), isEmpty, { timeoutMs: GRACE_MS });
  const killRest = (): number[] => findProcesses(family).filter((id) => sendSignal(id, "SIGKILL"));
  await waitUntil(killRest, isEmpty, { timeoutMs: GRACE_MS });
}

/** Whether any of a family is still running once those that were about to exit have had a moment. */
export async function isStillRunning(family: ProcessFamily): Promise<boolean> {
  const isRunning = (): boolean => findProcesses(family).length > 0;
  return waitUntil(isRunning, (running) => !running, { timeoutMs: GRACE_MS });
}

/** Process ids. Without Linux's /proc only whole groups can be reached, and their ids are negative. */
function findProcesses({ groups, mark }: ProcessFamily): number[] {
  if (!existsSync("/proc/self/stat")) return groups.map((group) => -group).filter((id) => sendSignal(id, 0));
  const isMember = (id: string): boolean => {
    const status = readProcessFile(id, "stat");
    // The fields follow the program's name, which is in brackets and can hold spaces.
    const [state, , group] = status.slice(status.lastIndexOf(")") + 2).split(" ");
    if (state === "Z") return false;
    if (groups.includes(Number(group))) return true;
    if (readProcessFile(id, "environ").includes(`${MARK_VARIABLE}=${mark}`)) return true;
    const [, limit = ""] = /^Max file locks +(\d+)/m.exec(readProcessFile(id, "limits")) ?? [];
    return limit !== "" && limit.padStart(19, "0").startsWith(digitsOf(mark));
  };
  return readdirSync("/proc")
    .filter((name) => /^\d+$/.test(name) && isMember(name))
    .map(Number);
}

/** Empty for a process that has just ended, or that is another user's. */
function readProcessFile(id: string, name: string): string {
  try {
    return readFileSync(`/proc/${id}/${name}`, "latin1");
  } catch {
    return "";
  }
}

/** Returns whether the process was there. */
function sendSignal(id: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(id, signal);
  } catch {
    return false;
  }
}
