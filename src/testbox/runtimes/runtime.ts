import type { Secret } from "../../core/text/secrets.ts";
import type { OutputTail } from "../../local/output-tail.ts";
import type { Ending, Finished } from "../../local/program.ts";
import type { Scratch } from "../../local/scratch.ts";
import type { Audit } from "../audit/classify.ts";
import type { EnvFields } from "../manifest/fields.ts";
import type { Manifest, SharedSource } from "../manifest/manifest.ts";
import type { Checkout } from "../running/checkout.ts";

/** What one commit's testbox is made from. */
export interface TestboxPlan {
  manifest: Manifest;
  checkout: Checkout;
  /** It holds the copy of the commit. A runtime ends all that it started when this closes. */
  scratch: Scratch;
  /** The manifest's folder in the copy. */
  folder: string;
  /** The services that run from another commit, each with the manifest's folder in a copy of that. */
  refs: Map<string, { commit: string; folder: string }>;
  /** Where a seed is looked for, in order. */
  seedFolders: string[];
  /** The shared databases that its services must stay away from. */
  sources: SharedSource[];
  /** Whether its connections are to be written down. */
  isAudited: boolean;
}

/** The address of each service, store and part of the base, by its name. */
export type Aliases = Record<string, string>;

/** A store or a service that has been started. */
export interface Part {
  name: string;
  /** How it was started, for people. */
  how: string;
  /** The ways in which a copy behaves unlike its source. */
  differences?: string[];
  /** How long it took to get ready. */
  ms: number;
  log: Pick<OutputTail, "length" | "since">;
  /** Null while it runs. */
  ending(): Ending | null;
  /** What it had printed when it was ready. */
  startupLog: string;
  /** Checks have run since, so its log holds lines of an earlier run. */
  hasBeenChecked: boolean;
}

export interface ExecOptions {
  env?: EnvFields;
  input?: string;
  timeoutMs: number;
  signal?: AbortSignal;
}

/** How a request that enters the base turns into the testbox's forks, and how that is seen. */
export interface Detour {
  /** The header `baggage`, with the testbox's key and an id of 16 hex digits for the request. */
  baggage(requestId: string): string;
  /** Whether a request with this id has been seen to reach the fork. That can take a moment. */
  hasReached(fork: string, requestId: string): boolean;
  /** The likely reason why a request did not. */
  explainMiss(fork: string): string;
}

/**
 * Where a testbox's stores and services run. The checks know of nothing else. A start that fails throws a
 * `StartFailure`. A manifest that is passed again can differ from the plan's in its services' settings and its variables.
 */
export interface Runtime {
  /** They are known before anything starts, and this machine can reach them. */
  aliases: Aliases;
  /** What has started so far, with its logs. */
  parts: ReadonlyMap<string, Part>;
  /** What its services are given besides the manifest's own, and the evidence must not show. */
  secrets(): Secret[];
  /** Null where the base cannot call the services. */
  detour: Detour | null;
  /** `copied` is when the commit's files are in the copy. */
  startStores(copied?: Promise<unknown>): Promise<void>;
  /** Builds them from the copy as it is now, migrates the stores, and starts them. */
  startServices(manifest: Manifest): Promise<void>;
  /** Runs a shell command beside the services, with the aliases in its environment. */
  exec(command: string, manifest: Manifest, options: ExecOptions): Promise<Finished>;
  /** Waits until it would know of a crash or a connection that came just after the last answer. */
  settle(signal: AbortSignal): Promise<void>;
  /** The services' connections since they last started. */
  audit(): Promise<Audit>;
  stopServices(): Promise<void>;
}
