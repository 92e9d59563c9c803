import { once } from "node:events";
import { createServer, type Socket } from "node:net";
import { createInterface } from "node:readline";
import pLimit from "p-limit";
import { duration } from "../../core/parsing/fields.ts";
import { messageOf, Refusal } from "../../core/refusal.ts";
import { DAY, toMs } from "../../core/time/duration.ts";
import { openProof, type Proof, readInputs } from "../../testbox/proof.ts";
import { followProxySettings } from "../proxy.ts";
import { checkIn, describeStartProblem, execIn, logsOf, statusOf } from "./calls.ts";
import {
  type KeeperAnswer,
  type KeeperOptions,
  type KeeperRequest,
  keeperSocket,
  type TestboxStatus,
} from "./protocol.ts";

// The keeper's program. It gets its options from its parent, and tells the parent when the testbox is up.

const stopping = new AbortController();
const stop = (): void => stopping.abort();
for (const name of ["SIGINT", "SIGTERM", "SIGHUP", "disconnect"]) process.on(name, stop);

const [options] = (await once(process, "message")) as [KeeperOptions];
let proof: Proof | undefined;
try {
  if (!duration.safeParse(options.idle).success || toMs(options.idle) === 0 || toMs(options.idle) > DAY)
    throw new Refusal("invalid", "--idle must be a length of time of up to a day, such as 30m.");
  await followProxySettings(process);
  proof = await openProof(await readInputs(options.file), options, stopping.signal);
  const problem = describeStartProblem(proof);
  if (problem) throw new Refusal("invalid", problem);
  await serve(proof);
} catch (error) {
  await proof?.close();
  await tellParent({ error: messageOf(error) });
}
process.exit();

function tellParent(answer: KeeperAnswer<TestboxStatus>): Promise<unknown> {
  return new Promise((resolve) => (process.connected ? process.send?.(answer, resolve) : resolve(null)));
}

/** Answers requests until the testbox is taken down or forgotten. */
async function serve(running: Proof): Promise<void> {
  const oneAtATime = pLimit(1);
  const idleTimer = setTimeout(
    () => (oneAtATime.activeCount > 0 ? idleTimer.refresh() : stop()),
    toMs(options.idle),
  );
  const stopped = new Promise((resolve) => stopping.signal.addEventListener("abort", resolve));

  const answerTo = async (request: KeeperRequest, signal: AbortSignal): Promise<unknown> => {
    switch (request.call) {
      case "status":
        return statusOf(running, options);
      case "logs":
        return logsOf(running, request.name);
      case "exec":
        return oneAtATime(() => execIn(running, options, request.command, signal));
      case "check":
        return oneAtATime(() => checkIn(running, options, request, signal));
      case "down":
        await running.close();
        return { id: running.current.testbox.scratch.id };
    }
  };
  const onConnection = async (socket: Socket): Promise<void> => {
    // A caller that has left no longer wants its command or its checks.
    const left = new AbortController();
    socket.on("close", () => left.abort());
    const [line] = await once(createInterface({ input: socket }), "line");
    const request = JSON.parse(line) as KeeperRequest;
    const answer = await answerTo(
      request,
      AbortSignal.any([left.signal, running.current.testbox.scratch.signal]),
    ).then(
      (value) => ({ value }),
      (error: unknown) => ({ error: messageOf(error) }),
    );
    if (request.call !== "status") idleTimer.refresh();
    await new Promise((resolve) => socket.end(JSON.stringify(answer), () => resolve(null)));
    if (request.call === "down") stop();
  };

  const server = createServer((socket) => {
    socket.on("error", () => {});
    onConnection(socket).catch(() => socket.destroy());
  });
  await once(server.listen(keeperSocket(running.current.testbox.scratch.root)), "listening");
  if (!options.isAttached) process.off("disconnect", stop);
  await tellParent({ value: statusOf(running, options) });
  if (!stopping.signal.aborted) await stopped;
  await running.close();
}
