import { join } from "node:path";
import type { Evidence, StartedPart } from "../../testbox/evidence.ts";
import type { ProofOptions } from "../../testbox/proof.ts";

// A testbox that stays up is held by a process of its own, its keeper. Commands send it one JSON request
// on a Unix socket that only this user can open, and get one JSON answer.

export const keeperSocket = (root: string): string => join(root, "own", "keeper");

export interface KeeperOptions extends ProofOptions {
  /** It stops after this long without a request. */
  idle: string;
  /** It also stops when the process that started it does. */
  isAttached: boolean;
}

export interface TestboxStatus {
  id: string;
  /** The manifest's full path. */
  file: string;
  against: string | null;
  idle: string;
  /** Why the services did not start again after an edit. */
  problem: string | null;
  /** `ending` is null while it runs. */
  parts: (StartedPart & { address: string; ending: string | null })[];
}

export interface CommandResult {
  code: number | null;
  description: string;
  output: string;
}

export interface KeeperCalls {
  /** It does not count as use. */
  status(request: object): TestboxStatus;
  exec(request: { command: string }): CommandResult;
  logs(request: { name?: string }): { name: string; log: string }[];
  check(request: { only?: string[]; out?: string }): Evidence & { report: string };
  down(request: object): { id: string };
}

export type KeeperRequest = {
  [Call in keyof KeeperCalls]: { call: Call } & Parameters<KeeperCalls[Call]>[0];
}[keyof KeeperCalls];

export type KeeperAnswer<Value> = { value: Value } | { error: string };
