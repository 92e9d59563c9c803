import { createReadStream, existsSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { SECOND } from "../../../core/time/duration.ts";
import { basicVariables } from "../../../local/environment.ts";
import { findProgram } from "../../../local/find-program.ts";
import { inShell } from "../../../local/program.ts";
import type { Scratch } from "../../../local/scratch.ts";
import { type Connections, readTraceLine } from "../../audit/endpoints.ts";

// Polling a process's sockets would miss a short connection. strace sees every connect(), in any language.

/** The program stays our own child (-D), and only connect() is slowed (--seccomp-bpf). -yy tells TCP from UDP. */
const OPTIONS = ["-D", "-f", "--seccomp-bpf", "-qq", "-yy", "-e", "trace=connect", "-e", "signal=none"];

export function traceFile({ folder }: Scratch, service: string, step: "build" | "run"): string {
  return join(folder, `${service}.${step}.trace`);
}

export function traced(argv: string[], file: string): string[] {
  return [findProgram("strace") ?? "strace", ...OPTIONS, "-A", "-o", file, ...argv];
}

/** Why connections cannot be seen on this system, or null if they can. */
export async function whyUntraceable(scratch: Scratch): Promise<string | null> {
  if (process.platform !== "linux") return "that needs Linux, with strace";
  if (!findProgram("strace")) return "strace is not installed (apt-get install strace)";
  // Under -D, a strace that may not trace can leave the program running, so the program asks who traces it.
  const argv = traced(inShell("grep -q '^TracerPid:.[1-9]' /proc/self/status"), "/dev/null");
  const { code, output } = await scratch.run({
    argv,
    cwd: scratch.folder,
    env: basicVariables(),
    timeoutMs: 30 * SECOND,
  });
  if (code === 0 && !/ptrace|seccomp/i.test(output)) return null;
  return `strace cannot trace here (${output.trim().split("\n").at(-1)})`;
}

/** Each address that a traced program has connected to, or tried to. */
export async function readTrace(file: string): Promise<Connections[]> {
  if (!existsSync(file)) return [];
  const byAddress = new Map<string, Connections>();
  for await (const line of createInterface({ input: createReadStream(file) })) {
    const endpoint = readTraceLine(line);
    if (!endpoint) continue;
    const key = `${endpoint.host} ${endpoint.port}`;
    byAddress.set(key, { ...endpoint, count: (byAddress.get(key)?.count ?? 0) + 1 });
  }
  return [...byAddress.values()];
}
