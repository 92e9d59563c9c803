import type { Engine } from "../migrations.ts";
import type { WritableDb } from "../schema.ts";

/** A hint that something was committed. Hints can be lost, so whoever listens also sweeps. */
export type Signal = { topic: "evidence" | "agent"; agent: string } | { topic: "jobs"; kind: string };

/** What differs between the two databases. */
export interface Connection {
  engine: Engine;
  db: WritableDb;
  /** Locks the agents against every other writer until the transaction ends. */
  lock(transaction: WritableDb, agents: string[]): Promise<void>;
  /** Tells the other replicas. */
  broadcast(signals: Signal[]): void;
  /** Leaves no piece of a deleted row in the database's file, where a program can see to that. */
  rewriteFile(): Promise<void>;
  /** The same for its log. False if another program's read keeps that in use. */
  emptyLog(): Promise<boolean>;
  close(): Promise<void>;
}
