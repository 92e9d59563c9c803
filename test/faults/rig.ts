import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { launch, PROGRAM } from "../support/cli.ts";
import { scratchFile, scratchFolder } from "../support/files.ts";
import { fakeLinear } from "../support/linear.ts";
import { freePort } from "../support/port.ts";
import { startPostgres } from "../support/postgres.ts";
import { fakeSlack } from "../support/slack.ts";

const HEAP_MB = 256;

/** A database, Linear and Slack, and an address for each of the replicas, which are not yet running. */
export async function rig(engine, { replicas = 1, ...settings } = {}) {
  const [linear, slack, folder] = [await fakeLinear(), await fakeSlack(), scratchFolder()];
  const postgres = engine === "PostgreSQL" ? await startPostgres() : null;
  if (postgres) onTestFinished(postgres.remove);
  const chat = [{ ...slack.config, events: ["rolled-back"] }];
  const database = postgres?.url ?? join(folder, "scoregate.db");
  const config = scratchFile(
    "scoregate.yaml",
    JSON.stringify({ database, linear: linear.config, chat, ...settings }),
  );
  const ports = await Promise.all(Array.from({ length: replicas }, freePort));
  const urls = ports.map((port) => `http://127.0.0.1:${port}`);

  /** Starts a replica's process, with a capped heap, and through the command `wrapper` if there is one. */
  const serve = (replica = 0, wrapper = []) => {
    const node = [process.execPath, `--max-old-space-size=${HEAP_MB}`, PROGRAM];
    const [command, ...args] = [
      ...wrapper,
      ...node,
      "serve",
      "--port",
      String(ports[replica]),
      "--config",
      config,
    ];
    const run = launch(command, args);
    return Object.assign(run, {
      listening: () => expect.poll(() => run.stdout + run.stderr).toContain("listening on"),
      leads: async () => /^scoregate_leader 1/m.test(await (await fetch(`${urls[replica]}/metrics`)).text()),
      async kill() {
        run.child.kill("SIGKILL");
        // Any other end would have an exit code.
        expect(await run.done).toMatchObject({ code: null, stderr: "" });
      },
    });
  };
  return { linear, slack, postgres, folder, urls, serve };
}
