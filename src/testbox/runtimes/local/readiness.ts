import { spellDuration, toMs } from "../../../core/time/duration.ts";
import type { Program } from "../../../local/program.ts";
import { waitUntil } from "../../../local/wait-until.ts";
import type { Ready } from "../../manifest/fields.ts";
import { LOOPBACK } from "../../running/aliases.ts";
import { lackAtPath, lackInLog } from "../../running/ready.ts";
import { StartFailure } from "../../running/start-failure.ts";
import { takesConnections } from "./ports.ts";

export interface Starting {
  name: string;
  program: Program;
  port: number;
  ready?: Ready;
  readyWithin: string;
}

/** Waits until a program is ready. If it ends or takes too long, the failure has its log. */
export async function awaitReady(starting: Starting, signal: AbortSignal): Promise<void> {
  const { name, program } = starting;
  const timeoutMs = toMs(starting.readyWithin);
  const isOver = (lack: string | null): boolean => lack === null || program.ending() !== null;
  const lack = await waitUntil(() => whatIsLacking(starting), isOver, { timeoutMs, signal });
  const ending = program.ending();
  if (lack === null && !ending) return;
  await program.stop();
  const message = ending
    ? `${name} ${ending.description} before it was ready.`
    : `${name} was not ready within ${spellDuration(timeoutMs)}: ${lack}.`;
  throw new StartFailure(message, program.output.since(0));
}

async function whatIsLacking({ program, port, ready }: Starting): Promise<string | null> {
  if (typeof ready === "object") return lackInLog(program.output.since(0), ready.log);
  if (!(await takesConnections(port))) return `nothing listens on ${LOOPBACK} at its PORT`;
  return ready === undefined ? null : lackAtPath(`http://${LOOPBACK}:${port}`, ready);
}
