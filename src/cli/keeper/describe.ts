import { seconds } from "../../testbox/report/words.ts";
import { columns } from "../output.ts";
import type { KeeperCalls, TestboxStatus } from "./protocol.ts";

export function statusLines({ id, file, against, idle, parts, problem }: TestboxStatus): string[] {
  const rows = parts.map(({ name, address, ms, ending }) => [
    name,
    ending ?? `ready in ${seconds(ms)}`,
    address,
  ]);
  return [
    `Testbox ${id} is up, from ${file}${against ? `, against ${against}` : ""}. It stops after ${idle} without use.`,
    ...columns(rows).map((line) => `  ${line}`),
    ...(problem ? [`After the last edit: ${problem}`] : []),
  ];
}

export function logLines(logs: ReturnType<KeeperCalls["logs"]>): string[] {
  return logs.flatMap(({ name, log }) => (logs.length > 1 ? [`--- ${name}`, log] : [log]));
}
