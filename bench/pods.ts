// Times a testbox on the real node, against kubectl with the same objects. docs/performance.md has the method.

import { spawnSync } from "node:child_process";
import { mkdtempSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { median } from "simple-statistics";
import { parse } from "yaml";
import { eventually } from "../test/cluster/tools.ts";
import { CHAIN_FILES, startChain } from "../test/node/chain.ts";
import { scratch } from "./process.ts";
import { report, spread } from "./report.ts";

const ROUNDS = 5;
const KINDS = "jobs,secrets,services,httproutes,pods";
const SELECTOR = "--selector=scoregate.dev/testbox";

const chain = await startChain();
const folder = mkdtempSync(join(scratch, "chain-"));
const manifest = parse(CHAIN_FILES["testbox.yaml"]);
// The base's image, so that neither side has a build.
manifest.services.enrich = { ...manifest.services.enrich, build: undefined, image: undefined };
writeFileSync(join(folder, "testbox.yaml"), JSON.stringify(manifest));

function run(program, args, options) {
  const { status, stdout, stderr } = spawnSync(program, args, {
    cwd: folder,
    env: { ...process.env, ...chain.env },
    ...options,
  });
  if (status !== 0) throw new Error(`${program} ${args}: ${stdout}${stderr}`);
}
const testbox = (command) => run(process.execPath, [resolve("dist/cli/main.js"), "testbox", command]);
const untilGone = () =>
  eventually(async () => (await chain.kubectl("get", KINDS, SELECTOR, "-o", "name")) === "", 300_000, 500);

/** An object as it was sent, without its owner and what the cluster has added. */
function asSent({ apiVersion, kind, metadata: { name, namespace, labels }, spec, data }) {
  const added = {
    clusterIP: undefined,
    clusterIPs: undefined,
    nodeName: undefined,
    ...(kind === "Job" && { manualSelector: true }),
  };
  return {
    apiVersion,
    kind,
    metadata: { name, namespace, labels },
    data,
    spec: spec && { ...spec, ...added },
  };
}

async function timeTestbox() {
  const start = performance.now();
  testbox("up");
  const ms = performance.now() - start;
  const { items } = JSON.parse(await chain.kubectl("get", KINDS, SELECTOR, "-o", "json"));
  testbox("down");
  await untilGone();
  return { ms, objects: items.map(asSent) };
}

/** All at once. The fork is ready only when its database has its table, so the schema is copied as a script would. */
async function timeKubectl(objects) {
  const store = objects.find(({ kind, metadata }) => kind === "Pod" && metadata.name.includes("-db-"))
    .metadata.name;
  const { data } = objects.find(({ kind, metadata }) => kind === "Secret" && metadata.name === store);
  const [, password] = /password '(\w+)'/.exec(atob(data.SET_PASSWORDS));
  const start = performance.now();
  await chain.cluster.apply(...objects);
  await eventually(
    async () => (await chain.kubectl("logs", store)).includes("ready to accept"),
    300_000,
    500,
  );
  const schema = spawnSync("pg_dump", ["--schema-only", "--no-owner", chain.env.TEST_DATABASE_URL]).stdout;
  const psql = ["psql", "-Xq", `postgres://testbox:${password}@127.0.0.1/postgres`];
  await chain.cluster.kubectl(["--namespace=chain", "exec", "-i", store, "--", ...psql], schema);
  await chain.kubectl("wait", "pods", SELECTOR, "--for=condition=Ready", "--timeout=5m");
  await chain.kubectl(
    "wait",
    "httproutes",
    SELECTOR,
    '--for=jsonpath={.status.parents[0].conditions[?(@.type=="Accepted")].status}=True',
  );
  const ms = performance.now() - start;
  await chain.kubectl("delete", KINDS, SELECTOR);
  await untilGone();
  return ms;
}

const [ours, theirs] = [[], []];
for (let round = 0; round < ROUNDS; round++) {
  const { ms, objects } = await timeTestbox();
  ours.push(ms);
  theirs.push(await timeKubectl(objects));
}
console.log(`testbox up: ${spread(ours)}\nkubectl: ${spread(theirs)}`);
report("a testbox as pods, against kubectl apply and wait", median(ours) / median(theirs), { atMost: 1.5 });
await chain.stop();
process.exit();
