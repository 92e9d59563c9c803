import { fork } from "node:child_process";
import { once } from "node:events";
import { connect } from "node:net";
import { basename, join, resolve } from "node:path";
import { text } from "node:stream/consumers";
import { Refusal } from "../../core/refusal.ts";
import { SECOND } from "../../core/time/duration.ts";
import { scratchHome, scratchRoots } from "../../local/scratch-folders.ts";
import {
  type KeeperAnswer,
  type KeeperCalls,
  type KeeperOptions,
  keeperSocket,
  type TestboxStatus,
} from "./protocol.ts";

const STATUS_TIMEOUT_MS = 30 * SECOND;

function unwrap<Value>(answer: KeeperAnswer<Value>): Value {
  if ("error" in answer) throw new Refusal("invalid", answer.error);
  return answer.value;
}

/** Starts a keeper, and waits until its testbox is up. If this process ends before then, so does the keeper. */
export async function startKeeper(options: KeeperOptions): Promise<TestboxStatus> {
  const keeper = fork(new URL("main.js", import.meta.url), {
    detached: true,
    stdio: ["ignore", "ignore", "ignore", "ipc"],
  });
  keeper.send({ ...options, file: resolve(options.file) });
  const ended = once(keeper, "close").then(() => [
    { error: "The testbox's keeper ended before the testbox was up." },
  ]);
  const [answer] = await Promise.race([once(keeper, "message"), ended]);
  keeper.unref();
  keeper.channel?.unref();
  return unwrap(answer as KeeperAnswer<TestboxStatus>);
}

export async function callKeeper<Call extends keyof KeeperCalls>(
  id: string,
  call: Call,
  request: Parameters<KeeperCalls[Call]>[0],
  signal?: AbortSignal,
): Promise<ReturnType<KeeperCalls[Call]>> {
  const socket = connect({ path: keeperSocket(join(scratchHome(), id)), signal });
  socket.write(`${JSON.stringify({ call, ...request })}\n`);
  const answer = await text(socket).catch(() => "");
  if (!answer) throw new Refusal("not-found", `The testbox ${id} has stopped.`);
  return unwrap(JSON.parse(answer));
}

/** This user's testboxes that are up. */
async function listTestboxes(): Promise<TestboxStatus[]> {
  const statusAt = (root: string): Promise<TestboxStatus | null> =>
    callKeeper(basename(root), "status", {}, AbortSignal.timeout(STATUS_TIMEOUT_MS)).catch(() => null);
  return (await Promise.all(scratchRoots().map(statusAt))).filter((status) => status !== null);
}

export interface Which {
  id?: string;
  file?: string;
}

/** Those with this id or of this manifest. With neither, those whose manifest is in the working folder or under it. */
export async function findTestboxes({ id, file }: Which): Promise<TestboxStatus[]> {
  return (await listTestboxes()).filter((status) => {
    if (id) return status.id === id;
    return file ? status.file === resolve(file) : status.file.startsWith(join(process.cwd(), "/"));
  });
}

export async function findOneTestbox(which: Which): Promise<string> {
  const ids = (await findTestboxes(which)).map(({ id }) => id);
  if (ids.length > 1)
    throw new Refusal("conflict", `${ids.length} testboxes are up. Name one by its id: ${ids.join(", ")}.`);
  if (ids[0]) return ids[0];
  const named = which.id ? `The testbox ${which.id} is not up` : "No testbox is up here";
  throw new Refusal(
    "not-found",
    `${named}. One that is left idle stops by itself. Start one with \`scoregate testbox up\`.`,
  );
}
