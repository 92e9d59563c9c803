import { expect, it, onTestFinished } from "vitest";
import { CONFIG_MAP } from "../../src/integrations/kubernetes/kinds.ts";
import { apiAt, scoresOf } from "../support/api.ts";
import { cli, serveProcess } from "../support/cli.ts";
import { scratchFolder } from "../support/files.ts";
import { startPostgres } from "../support/postgres.ts";
import { drive, testTeam, USES_PROMPT, useCluster } from "./setup.ts";
import { installChart } from "./team.ts";

const cluster = useCluster();
const SECRET = { OPERATOR_TOKEN: "operator-secret", REPORTER_TOKEN: "reporter-secret" };

/** `scoregate serve` with a release's own config and service account. Only its address and volume are this machine's. */
async function runRelease({ config, kubeconfig }, team, env) {
  const database = config.database.replace("/data", scratchFolder());
  const server = await serveProcess(
    { ...config, host: "127.0.0.1", database },
    { env: { ...SECRET, ...env, KUBECONFIG: kubeconfig } },
  );
  return { ...apiAt(server.url, { token: SECRET.OPERATOR_TOKEN, agent: team.agent }), child: server.child };
}

it("a new image climbs to promotion and a bad prompt is rolled back, and no request fails", async () => {
  const team = await testTeam(cluster);
  const api = await runRelease(cluster.chart, team);
  const { serve, rollOut, climb, untilShares, untilStatus } = drive(team, api);
  const options = { ...USES_PROMPT, replicas: 4, annotations: { "scoregate.dev/commit": "8d41e07" } };
  await cluster.apply(team.promptFor("Be kind."));
  const { baseline } = await serve("agent:1", options);
  expect(await team.request()).toEqual({
    image: "agent:1",
    prompt: "Be kind.",
    agent: team.agent,
    variant: baseline,
  });
  expect((await api.call("POST", `${api.base}/rollouts`, { canary: { id: "by-hand" } })).status).toBe(409);
  const traffic = team.startTraffic();
  onTestFinished(traffic.stop);

  const good = await rollOut("agent:2", options);
  expect(good.source).toEqual({ commit: "8d41e07" });
  for (const weight of [10, 5, 20, 50, 95]) {
    await api.until(good, { phase: "testing", weight });
    await untilShares({ "agent:1": 100 - weight, "agent:2": weight });
    await api.sendGood(good);
  }
  const pods = () =>
    team.kubectl("get", "pods", "--selector", `scoregate.dev/variant=${good.canary.id}`, "--output", "name");
  const podsBefore = await pods();
  await team.kubectl("wait", "agentrollout/support", "--for", "condition=Ready", "--timeout", "30s");
  await untilShares({ "agent:2": 100 });
  await expect.poll(team.sizes).toEqual({ "agent:2": 4 });
  expect(await pods()).toBe(podsBefore);

  await cluster.apply(team.promptFor("Be curt."));
  const { rolloutId: id } = await untilStatus({ phase: "testing" });
  await expect.poll(() => traffic.replies.at(-1).prompt, { interval: 5 }).toBe("Be curt.");
  await climb(await api.rollout({ id }), { phase: "testing", weight: 5 });
  await api.fail({ id });
  await untilStatus({ phase: "aborted", reason: "ScoreDrop" });
  expect(await api.get(`/v1/rollouts/${id}/changes`)).toMatchObject({
    changes: [
      { path: expect.stringMatching(/^configMap\./), values: { baseline: "Be kind.", canary: "Be curt." } },
    ],
  });
  await expect
    .poll(async () => (await cluster.api.list(CONFIG_MAP, team.namespace, "scoregate.dev/variant")).length)
    .toBe(1);
  const later = await Promise.all(Array.from({ length: 200 }, () => team.request()));
  expect(new Set(later.map(({ prompt }) => prompt))).toEqual(new Set(["Be kind."]));

  await traffic.stop();
  expect(traffic.failures).toEqual([]);
  expect(await team.kubectl("get", "agentrollouts")).toMatch(
    /PHASE +WEIGHT +DROP +P +REASON.*\nsupport +aborted +0 +1\.505 +\S+ +ScoreDrop/,
  );
  await expect
    .poll(async () => (await team.events()).map(({ reason }) => reason).slice(-3))
    .toEqual(["Advanced", "Applied", "Aborted"]);
  const [copy] = await cluster.api.list(CONFIG_MAP, team.namespace, "scoregate.dev/variant");
  expect([copy.immutable, Object.keys(copy.metadata.labels), copy.metadata.annotations]).toEqual([
    true,
    ["scoregate.dev/rollout", "scoregate.dev/variant"],
    undefined,
  ]);
});

it("a leader that stalls is replaced with the same step and window, and writes no stale weight when it wakes", async () => {
  const postgres = await startPostgres();
  onTestFinished(postgres.remove);
  const team = await testTeam(cluster);
  const values = {
    replicas: 2,
    "postgres.secretKey": "DATABASE_URL",
    "kubernetes.namespaces": [team.namespace],
  };
  const release = await installChart(cluster, "scoregate-pair", values);
  const leads = async (replica) => /^scoregate_leader 1/m.test(await replica.get("/metrics"));
  const first = await runRelease(release, team, { DATABASE_URL: postgres.url });
  await expect.poll(() => leads(first)).toBe(true);
  const second = await runRelease(release, team, { DATABASE_URL: postgres.url });
  const { serve, rollOut, climb, untilShares } = drive(team, second);

  await serve("agent:1");
  const rollout = await rollOut("agent:2", { policy: { steps: [10, 50], step: { minDuration: "0s" } } });
  await climb(rollout, { phase: "testing", weight: 50 });
  await first.scores(scoresOf(rollout.canary.id, [1], 30));
  const { window } = await second.rollout(rollout);

  first.child.kill("SIGSTOP");
  await expect.poll(() => leads(second)).toBe(true);
  expect(await second.rollout(rollout)).toMatchObject({ phase: "testing", step: 2, window });
  await second.fail(rollout);
  await untilShares({ "agent:1": 100 });
  const { generation } = (await team.route()).metadata;

  first.child.kill("SIGCONT");
  await expect.poll(() => leads(first)).toBe(false);
  expect(await first.split()).toMatchObject({ canary: null });
  expect([(await team.route()).metadata.generation, await team.shares()]).toEqual([
    generation,
    { "agent:1": 100 },
  ]);
  expect((await cli(["retry", team.agent, "--url", first.url, "--token", SECRET.OPERATOR_TOKEN])).code).toBe(
    0,
  );
  await untilShares({ "agent:1": 90, "agent:2": 10 });
});

it("the service account can do its job and no more", async () => {
  const team = await testTeam(cluster);
  await installChart(cluster, "scoregate-narrow", { "kubernetes.namespaces": [team.namespace] });
  const can = (account, namespace, action) =>
    cluster
      .kubectl([
        "auth",
        "can-i",
        ...action.split(" "),
        "--namespace",
        namespace,
        "--as",
        `system:serviceaccount:scoregate:${account}`,
      ])
      .then(
        () => true,
        () => false,
      );
  const forbidden = ["get secrets", "create pods", "update agentrollouts", "delete pods", "update gateways"];
  expect(await Promise.all(forbidden.map((action) => can("scoregate", team.namespace, action)))).toEqual(
    forbidden.map(() => false),
  );
  expect([
    await can("scoregate-narrow", team.namespace, "create deployments"),
    await can("scoregate-narrow", "default", "list configmaps"),
  ]).toEqual([true, false]);
});
