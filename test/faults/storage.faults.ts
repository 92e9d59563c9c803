import { spawnSync } from "node:child_process";
import { rmSync, writeFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { apiAt, scoresOf } from "../support/api.ts";
import { launch } from "../support/cli.ts";
import { lacks } from "../support/data.ts";
import { audit } from "./audit.ts";
import { STEADY, startLoad } from "./load.ts";
import { rig } from "./rig.ts";

const DISK_MB = 128;
const canTrace = spawnSync("strace", ["true"]).status === 0;
const canMount = spawnSync("unshare", ["-rm", "true"]).status === 0;

describe("under load", () => {
  it("PostgreSQL crashes and restarts", async () => {
    const world = await rig("PostgreSQL");
    world.serve();
    const load = startLoad(world.urls);
    for (let crash = 0; crash < 5; crash++) {
      await load.more(60);
      world.postgres.halt();
      await load.more(20, () => load.books.refused);
      world.postgres.start();
    }
    await load.more(60);
    await audit(load, world);
  });

  it.skipIf(lacks("Linux's unshare, for a small disk", canMount))(
    "SQLite's disk fills up, and is freed",
    async () => {
      const world = await rig("SQLite");
      // The small disk is mounted for this one process, and goes with it.
      const script = `mount -t tmpfs -o size=${DISK_MB}m tmpfs "$0" && exec "$@"`;
      const server = world.serve(0, ["unshare", "-rm", "sh", "-c", script, world.folder]);
      const filler = `/proc/${server.child.pid}/root${world.folder}/filler`;
      const load = startLoad(world.urls);
      for (let fill = 0; fill < 3; fill++) {
        await load.more(30);
        expect(() => writeFileSync(filler, Buffer.alloc(DISK_MB * 2 ** 20))).toThrow("ENOSPC");
        await load.more(50, () => load.books.refused);
        expect(await load.call(`${STEADY}/split`)).toMatchObject({ weight: 10 });
        rmSync(filler);
      }
      await load.more(60);
      await audit(load, world);
      expect(server.stdout).toContain("disk is full");
    },
  );
});

it.skipIf(lacks("strace", canTrace))(
  "SQLite acknowledges nothing while its log cannot be synced",
  async () => {
    const world = await rig("SQLite");
    const server = world.serve();
    const api = apiAt(world.urls[0]);
    await server.listening();
    const failSyncs = ["-f", "-e", "trace=fdatasync,fsync", "-e", "inject=fdatasync,fsync:error=EIO"];
    const tracer = launch("strace", [...failSyncs, "-p", String(server.child.pid)]);
    await expect.poll(() => tracer.stderr).toContain("attached");

    const scores = scoresOf("v1", [3], 5);
    for (const _ of ["first", "again"])
      expect((await api.call("POST", `${api.base}/scores`, scores)).status).toBe(503);
    tracer.child.kill("SIGTERM");
    await tracer.done;
    const { accepted, duplicates } = await api.scores(scores);
    expect(accepted + duplicates).toBe(5);
  },
);
