import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { join } from "node:path";
import { startControlPlane, traefikFlags } from "../cluster/control-plane.ts";
import { eventually, TOOLS } from "../cluster/tools.ts";

/** Where QEMU's own network shows the loopback of the machine outside. */
const HOST_ADDRESS = "10.0.2.2";
const BOOT_MS = 900_000;

/**
 * A control plane with one real node, which runs in a virtual machine under software emulation.
 * It has the `images` that test/node/run has packed, and its `ports` are forwarded.
 */
export async function startClusterWithNode({ images, ports = [] }) {
  const folder = process.env.SCOREGATE_TEST_IMAGES;
  if (!folder || Object.keys(networkInterfaces()).join() !== "lo")
    throw new Error("The node runs only in a network namespace of its own. Use: npm run test:node");
  const cluster = await startControlPlane({ addressFromNode: HOST_ADDRESS });
  const { gatewayPort } = cluster;

  cpSync("test/node/guest", join(folder, "guest"), { recursive: true });
  cpSync(cluster.kubeconfigOfNode(), join(folder, "guest/kubeconfig"));
  const flags = Object.entries(traefikFlags(`:${gatewayPort}`)).map(([flag, value]) => `--${flag}=${value}`);
  writeFileSync(join(folder, "guest/traefik-flags"), flags.join(" "));
  execFileSync("tar", ["-cf", "guest.tar", "guest"], { cwd: folder });

  const machine = join(TOOLS, "machine");
  const disks = [
    join(machine, "root.img"),
    "guest.tar",
    ...["pause", ...images].map((name) => `${name}.tar`),
  ];
  const forwards = [10250, gatewayPort, ...ports].map((port) => `hostfwd=tcp:127.0.0.1:${port}-:${port}`);
  const args = [
    ["-accel", "tcg,thread=multi", "-machine", "q35", "-cpu", "Westmere", "-smp", "2", "-m", "4096"],
    [
      "-nodefaults",
      "-display",
      "none",
      "-no-reboot",
      "-serial",
      "file:console.log",
      "-device",
      "virtio-rng-pci",
    ],
    ["-kernel", join(machine, "kernel"), "-initrd", join(machine, "initrd")],
    ["-append", "console=ttyS0 quiet panic=-1 mitigations=off"],
    ["-nic", `user,model=virtio-net-pci,${forwards}`],
    disks.flatMap((file) => ["-drive", `file=${file},if=virtio,format=raw,snapshot=on`]),
  ];
  const qemu = spawn("qemu-system-x86_64", args.flat(), {
    cwd: folder,
    stdio: ["ignore", "ignore", "inherit"],
  });
  const exited = once(qemu, "exit");
  process.once("exit", () => qemu.kill("SIGKILL"));
  const withConsole = (message) =>
    new Error(`${message}\n${readFileSync(join(folder, "console.log"), "utf8").slice(-8000)}`);

  return {
    ...cluster,
    hasNode: true,
    async untilNodeIsReady() {
      const isReady = () => cluster.kubectl(["wait", "node/localhost", "--for=condition=Ready"]);
      await eventually(() => qemu.exitCode !== null || isReady(), BOOT_MS, 2000).catch((error) => {
        throw withConsole(error.message);
      });
      if (qemu.exitCode !== null) throw withConsole("The virtual machine has stopped.");
    },
    async stop() {
      qemu.kill("SIGKILL");
      await Promise.all([exited, cluster.stop()]);
    },
  };
}
