import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { chmodSync, mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import {
  type Finished,
  type FinishOptions,
  finishProgram,
  type Program,
  type ProgramOptions,
  startProgram,
} from "./program.ts";
import {
  groupsFile,
  ownerSocket,
  PASS_THROUGH,
  removeAbandoned,
  removeScratch,
  scratchHome,
} from "./scratch-folders.ts";

/** A temporary folder, with the programs that run in it. Both go when it is closed, or when this process dies. */
export interface Scratch {
  /** A letter and eleven hex digits, which is valid in the name of a bucket, a topic or a schema. */
  id: string;
  /** Only this user can open it. */
  folder: string;
  /** Around `folder`, for what another user has to reach. */
  root: string;
  /** Aborted when it closes. */
  signal: AbortSignal;
  start(options: ProgramOptions): Program;
  /** Runs a program to its end. `signal` ends it early. */
  run(options: ProgramOptions & FinishOptions & { signal?: AbortSignal }): Promise<Finished>;
  /** For removing what is not on this machine. It is not called if this process dies. */
  onClose(remove: () => Promise<unknown>): void;
  close(): Promise<void>;
}

/** It closes by itself when `stop` is aborted. */
export async function openScratch(stop: AbortSignal): Promise<Scratch> {
  stop.throwIfAborted();
  const id = `t${randomBytes(6).toString("hex").slice(1)}`;
  const root = join(scratchHome(), id);
  const folder = join(root, "own");
  const dismissWatchdog = startWatchdog(root);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  chmodSync(root, PASS_THROUGH);
  const owner = createServer((socket) => socket.destroy()).unref();
  await once(owner.listen(ownerSocket(root)), "listening");
  // Another run may be removing the same folder, and none of this is ours to fail on.
  const sweep = removeAbandoned().catch(() => {});

  const closed = new AbortController();
  const programs = new Set<Program>();
  let started = 0;
  const saveGroups = (): void => {
    if (!closed.signal.aborted)
      writeFileSync(groupsFile(root), [...programs].map(({ group }) => group).join(" "));
  };
  const start = (options: ProgramOptions): Program => {
    closed.signal.throwIfAborted();
    const program = startProgram(options, `${id}-${++started}-`);
    programs.add(program);
    saveGroups();
    const stopAndForget = async (): Promise<void> => {
      await program.stop();
      programs.delete(program);
      saveGroups();
    };
    return { ...program, stop: stopAndForget };
  };

  const removers: (() => Promise<unknown>)[] = [];
  let closing: Promise<void> | undefined;
  const removeAll = async (): Promise<void> => {
    stop.removeEventListener("abort", close);
    closed.abort();
    await Promise.all([
      ...[...programs].map((program) => program.stop()),
      ...removers.map((remove) => remove()),
    ]);
    owner.close();
    await Promise.all([removeScratch(root, []), sweep]);
    dismissWatchdog();
  };
  const close = (): Promise<void> => (closing ??= removeAll());
  stop.addEventListener("abort", close);
  if (stop.aborted) await close();

  return {
    id,
    folder,
    root,
    signal: closed.signal,
    start,
    onClose: (remove) => removers.push(remove),
    close,
    async run({ signal, ...options }): Promise<Finished> {
      signal?.throwIfAborted();
      const program = start(options);
      signal?.addEventListener("abort", program.stop);
      const finished = await finishProgram(program, options);
      signal?.removeEventListener("abort", program.stop);
      closed.signal.throwIfAborted();
      return finished;
    },
  };
}

/**
 * A shell that waits on a pipe from this process, and cleans up when the pipe closes, as it does after `kill -9`.
 * Returns the way to end it without that.
 */
function startWatchdog(root: string): () => void {
  const cleaner = fileURLToPath(new URL("after-owner.js", import.meta.url));
  const watchdog = spawn(
    "/bin/sh",
    ["-c", 'read -r _; exec "$@"', "watchdog", process.execPath, cleaner, root],
    {
      cwd: "/",
      env: {},
      detached: true,
      stdio: ["pipe", "ignore", "ignore"],
    },
  );
  watchdog.unref();
  return () => watchdog.kill("SIGKILL");
}
