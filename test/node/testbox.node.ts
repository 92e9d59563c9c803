import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, afterEach, beforeAll, expect, it, onTestFinished } from "vitest";
import { parse } from "yaml";
import { testRepository } from "../support/repository.ts";
import { casesOf } from "../testbox/service.ts";
import { CHAIN_FILES, startChain } from "./chain.ts";

const EXAMPLE = parse(CHAIN_FILES["testbox.yaml"]);
const KINDS = "jobs,pods,services,secrets,configmaps,deployments,httproutes";
const OF_TESTBOXES = "scoregate.dev/testbox";
/** The fork runs the base's image, which saves a build. */
const UNBUILT = { fork: "deployment/enrich", env: EXAMPLE.services.enrich.env };
let chain = null;

const repositoryWith = (changes, files) =>
  testRepository({ ...CHAIN_FILES, "testbox.yaml": { ...EXAMPLE, ...changes }, ...files }, chain.env);
const prove = (changes, env) => repositoryWith(changes).json(["prove"], env);
const sending = (text, json, more) => ({
  claim: `"${text}" is enriched`,
  http: { service: "intake", path: "/messages", body: { text } },
  through: ["enrich"],
  expect: { json },
  ...more,
});
const onlyRows = (...texts) => ({
  claim: "It has only its own rows",
  sql: { store: "db", query: "select distinct text from messages order by text" },
  expect: { rows: texts.map((text) => ({ text })) },
});
const withoutStores = (fork) => ({
  stores: {},
  services: { app: { fork } },
  checks: [{ claim: "No", command: "true" }],
});

const textsInBase = () =>
  execFileSync("psql", [chain.env.TEST_DATABASE_URL, "-XAtc", "select text from messages order by id"])
    .toString()
    .trim()
    .split("\n");
const objects = async (selector) =>
  JSON.parse(await chain.kubectl("get", KINDS, "--selector", selector, "-o", "json")).items;
const ofTestboxes = async () =>
  (await objects(OF_TESTBOXES)).map(({ kind, metadata }) => `${kind}/${metadata.name}`);
const ofBase = async () =>
  (await objects(`!${OF_TESTBOXES}`)).map(({ metadata, spec, data }) => [
    metadata.uid,
    metadata.generation,
    metadata.labels,
    spec,
    data,
  ]);
const editing = (text) => CHAIN_FILES["enrich.js"].replace("question: ", `${text}: /${text}/, question: `);

/** Adds a copy of one of the base's services under another name, with a Service, and a route if it has a path. */
async function addToBase(name, like, { replicas = 0, container, pod, path, parent = "edge" }) {
  const metadata = { name, namespace: "chain" };
  const labels = { app: name };
  const { spec } = JSON.parse(await chain.kubectl("get", "deployment", like, "-o", "json")).spec.template;
  const template = {
    metadata: { labels },
    spec: { ...spec, containers: [{ ...spec.containers[0], ...container }], ...pod },
  };
  const rule = { matches: [{ path: { value: path } }], backendRefs: [{ name, port: 80 }] };
  const route = { parentRefs: [{ name: parent, namespace: "default" }], rules: [rule] };
  await chain.cluster.apply(
    {
      apiVersion: "apps/v1",
      kind: "Deployment",
      metadata,
      spec: { replicas, selector: { matchLabels: labels }, template },
    },
    {
      apiVersion: "v1",
      kind: "Service",
      metadata,
      spec: { selector: labels, ports: [{ port: 80, targetPort: 8080 }] },
    },
    ...(path
      ? [{ apiVersion: "gateway.networking.k8s.io/v1", kind: "HTTPRoute", metadata, spec: route }]
      : []),
  );
  onTestFinished(() => chain.kubectl("delete", "deployment,service,httproute", name, "--ignore-not-found"));
  await chain.kubectl("rollout", "status", `deployment/${name}`, "--timeout=5m");
}

beforeAll(async () => {
  chain = await startChain();
});
afterEach(() => expect.poll(ofTestboxes, { timeout: 120_000 }).toEqual([]));
afterAll(() => chain?.stop());

it("a request enters the base, goes through the fork and its private database, and on to the base, in every kind of check", async () => {
  const through = ["enrich"];
  const checks = [
    ...EXAMPLE.checks,
    sending("thanks", { signals: ["thanks"], verdict: "Reply to the thanks" }),
    { claim: "It logs", log: { service: "enrich" }, expect: { text: "Enriched a message with [greeting]" } },
    {
      claim: "It counts",
      metric: { service: "enrich", name: "messages_enriched_total" },
      expect: { rises: 2 },
    },
    {
      claim: "The page shows a verdict",
      page: { service: "intake", steps: [{ fill: "Message", with: "Why?" }, { click: "Send" }] },
      through,
      expect: { text: "Reply to the question" },
    },
    {
      claim: "A command can",
      command: `curl -fsS -H "baggage: $TESTBOX_BAGGAGE" -d '{"text":"Hi"}' "$INTAKE_URL/messages"`,
      through,
    },
    {
      claim: "Verdicts are no worse",
      replay: {
        service: "intake",
        path: "/messages",
        body: { text: "{{message}}" },
        answer: "verdict",
        cases: "cases.jsonl",
        judge: "node judge.mjs",
      },
      through,
    },
  ];
  const judge = `import { readFileSync } from "node:fs";
    for (const { id, transcript } of readFileSync(0, "utf8").trim().split("\\n").map((line) => JSON.parse(line)))
      console.log(JSON.stringify({ id, score: transcript.at(-1).content === "File it" ? 4 : 1 }));`;
  const repository = repositoryWith({ checks }, { "cases.jsonl": casesOf(30), "judge.mjs": judge });
  repository.write({ "enrich.js": editing("thanks") });
  const inBase = textsInBase();
  const proof = await repository.json(["prove", "--against", "main"]);
  expect(proof, JSON.stringify(proof.checks.map(({ seen }) => seen))).toMatchObject({
    problems: [],
    verdict: "proved",
  });
  expect(proof.checks.map(({ before }) => before?.outcome ?? "-").join(" ")).toBe(
    "passed passed failed passed passed passed passed -",
  );
  expect(proof.audit.instead[0]).toContain("the ConfigMap neighbours, the Secret enrich");
  expect(textsInBase()).toEqual(inBase);
});

it("a testbox that stays up follows an edit, outlives its deadline, and never gets a request without its key", async () => {
  const cluster = { ...EXAMPLE.cluster, deadline: "30s" };
  const repository = repositoryWith({
    cluster,
    checks: [sending("sorry", { signals: ["sorry"] }), onlyRows("sorry")],
  });
  onTestFinished(() => repository.run(["testbox", "down", "--all"]));
  expect(await repository.run(["testbox", "up"])).toMatchObject({ code: 0 });
  const key = (await repository.run(["testbox", "exec", "--", "printenv", "TESTBOX_BAGGAGE"])).stdout.trim();
  const wrongKeys = [{}, { baggage: key.replace(",", "0,") }, { baggage: `not-${key}` }];
  for (const headers of wrongKeys) expect((await chain.send("no key", headers)).status).toBe(200);
  expect(textsInBase().filter((text) => text === "no key")).toHaveLength(wrongKeys.length);

  const wrongField = await repository.json(["testbox", "check"]);
  expect(wrongField.checks.map(({ outcome }) => outcome)).toEqual(["failed", "passed"]);
  expect(wrongField.checks[0].seen).toMatch(/json\.signals.*It went through enrich/);
  repository.write({ "enrich.js": editing("sorry") });
  expect(await repository.json(["testbox", "check"])).toMatchObject({ verdict: "proved" });
  const [job] = await objects(OF_TESTBOXES);
  expect(Date.now() - Date.parse(job.status.startTime)).toBeGreaterThan(30_000);
  await repository.run(["testbox", "down"]);
});

it("three testboxes of one service run at once beside steady traffic, and leave the base as it was", async () => {
  const [objectsBefore, textsBefore] = [await ofBase(), textsInBase()];
  const statuses = [];
  let isSending = true;
  const traffic = (async () => {
    for (; isSending; await sleep(500)) statuses.push((await chain.send("steady")).status);
  })();
  const names = ["one", "two", "three"];
  const repositories = names.map((name) => {
    const fork = { "enrich.js": editing(name) };
    const checks = [...Array(5).fill(sending(name, { signals: [name] })), onlyRows(name)];
    const repository = repositoryWith({ checks }, fork);
    onTestFinished(() => repository.run(["testbox", "down", "--all"]));
    return repository;
  });
  const inAll = (args) =>
    Promise.all(repositories.map((repository) => repository.json(["testbox", ...args])));
  expect(await inAll(["up"])).toMatchObject(names.map(() => ({ code: 0 })));
  expect(await inAll(["check"])).toMatchObject(names.map(() => ({ verdict: "proved" })));
  await inAll(["down"]);
  await expect.poll(ofTestboxes).toEqual([]);
  isSending = false;
  await traffic;

  expect([...new Set(statuses)]).toEqual([200]);
  expect(textsInBase()).toEqual([...textsBefore, ...statuses.map(() => "steady")]);
  expect(await ofBase()).toEqual(objectsBefore);
});

it("a first service that drops the header fails the check and the replay, though its answers are right", async () => {
  const source = `import { serve } from "/app/http.js";
    serve({ "/careless": async (body) => (await fetch(process.env.ENRICH_URL, { method: "POST", body: JSON.stringify(body) })).json() });`;
  const container = { command: ["node", "--input-type=module", "-e", source] };
  await addToBase("careless", "intake", { replicas: 1, container, path: "/careless" });
  const http = { service: "intake", path: "/careless", body: { text: "Hello" } };
  await expect
    .poll(async () => (await fetch(chain.env.GATEWAY_URL + http.path, { method: "POST", body: "{}" })).status)
    .toBe(200);
  const replay = {
    ...http,
    body: { text: "{{message}}" },
    answer: "verdict",
    cases: "cases.jsonl",
    judge: "true",
  };
  const right = { signals: ["greeting"] };
  const checks = [
    sending("Hello", right, { http }),
    sending("Hello", right, { http, through: undefined }),
    sending("Hello", right, { http, through: [] }),
    { claim: "No worse", replay, through: ["enrich"] },
  ];
  const proof = await repositoryWith(
    { services: { enrich: UNBUILT }, checks },
    { "cases.jsonl": casesOf(3) },
  ).json(["prove"]);
  expect(proof.checks.map(({ outcome, seen }) => `${outcome}: ${seen}`)).toEqual([
    expect.stringMatching(
      /^failed: The request did not reach the fork of enrich.*dropped the header baggage/,
    ),
    expect.stringMatching(/^failed: The request did not reach any fork/),
    expect.stringMatching(/^passed/),
    expect.stringMatching(/^failed: 3 of 3 requests did not reach the fork of enrich/),
  ]);
});

it("a fork that still has the shared database in a Secret fails before anything is made", async () => {
  const proof = await prove({
    services: { enrich: { ...EXAMPLE.services.enrich, build: "false", env: {} } },
  });
  expect(proof).toMatchObject({ code: 1, verdict: "failed", started: [] });
  expect(proof.summary).toBe(
    "The fork of enrich would still be given the shared source of db, in DATABASE_URL (from the Secret enrich)",
  );
  expect(JSON.stringify(proof)).not.toContain("only-an-example");
});

it("forks find each other by their Services' names, with a store of another kind and a migration", async () => {
  const level = (name) =>
    chain.kubectl("label", "--overwrite", "namespace", "chain", `pod-security.kubernetes.io/enforce=${name}`);
  // The store's image runs as root.
  await level("baseline");
  onTestFinished(() => level("restricted"));
  const run = `node -e 'http.createServer((_, out) => out.end(JSON.stringify({ verdict: process.argv[1] }))).listen(process.env.PORT)' "$(echo $WORD)"`;
  const proof = await prove({
    stores: {
      db: {
        engine: "postgres",
        migrate: `psql "$DB_URL" -c "create table messages (text text, signals text[])"`,
      },
      verdicts: {
        image: "node:24-slim",
        run,
        env: { WORD: "private" },
        port: 7000,
        url: "http://$HOST:7000",
      },
    },
    services: {
      front: { fork: "deployment/intake", env: { ENRICH_URL: "http://enrich/enrich" } },
      enrich: { ...UNBUILT, env: { ...UNBUILT.env, VERDICT_URL: { alias: "verdicts" } } },
    },
    checks: [
      sending("Hello", { verdict: "private" }, { through: ["front", "enrich"] }),
      sending(
        "Hi",
        { verdict: "private" },
        { http: { service: "front", path: "/messages", body: { text: "Hi" } } },
      ),
      onlyRows("Hello", "Hi"),
      {
        claim: "The store is reached from here",
        command: 'curl -fsS "$VERDICTS_URL"',
        expect: { text: "private" },
      },
    ],
  });
  expect(proof, JSON.stringify(proof.checks.map(({ seen }) => seen))).toMatchObject({
    problems: [],
    verdict: "proved",
  });
});

it("after kill -9, the cluster removes everything once the deadline has passed", async () => {
  const checks = [{ claim: "It waits", command: "sleep 600" }];
  const cluster = { ...EXAMPLE.cluster, deadline: "20s" };
  const proving = repositoryWith({ cluster, services: { enrich: UNBUILT }, checks }).launch(["prove"]);
  const kinds = async () => (await ofTestboxes()).map((one) => one.split("/")[0]).join(" ");
  await expect.poll(kinds).toBe("Job Pod Pod Service Service Service Secret Secret HTTPRoute");
  proving.child.kill("SIGKILL");
  await proving.done;
  expect(await ofTestboxes()).toHaveLength(9);
  await expect.poll(ofTestboxes).toEqual([]);
});

it("a pod that crashes ends the proof with its log, and without its Secret", async () => {
  const container = {
    command: ["sh", "-c", 'echo "Cannot use $DATABASE_URL"; echo "with only-an-example"; exit 3'],
  };
  await addToBase("crashing", "enrich", { container });
  const proof = await prove(withoutStores("deployment/crashing"));
  expect(proof).toMatchObject({ code: 2, summary: "app exited with 3 before it was ready" });
  expect(proof.problems[0].log).toContain("Cannot use (DATABASE_URL of the Secret enrich)");
  expect(JSON.stringify(proof) + readFileSync(proof.report, "utf8")).not.toContain("only-an-example");
});

it("a fork that ends after its last answer fails the proof", async () => {
  const source =
    'http.createServer((_, out) => out.end("Bye", () => { console.log("Last words"); process.exit(4); })).listen(8080)';
  await addToBase("fragile", "verdict", { container: { command: ["node", "-e", source] } });
  const checks = [
    { claim: "It answers", http: { service: "app", path: "/" }, expect: { text: "Bye" } },
    { claim: "It logs", log: { service: "app" }, expect: { text: "Last words" } },
  ];
  const proof = await prove({ ...withoutStores("deployment/fragile"), checks });
  expect(proof).toMatchObject({ code: 1, summary: "app exited with 4 while the testbox was up" });
});

it("an image that cannot be pulled, a pod that cannot be scheduled and a refused route each end it with the cause", async () => {
  const causeOf = async (service) => {
    const { code, problems } = await prove({ ...withoutStores(), services: { app: service } });
    return `${code} ${problems[0]?.message}`;
  };
  expect(await causeOf({ fork: "deployment/verdict", image: "localhost:5000/chain:none" })).toMatch(
    /^2 app could not be started \((ErrImagePull|ImagePullBackOff).*chain:none/,
  );
  await addToBase("choosy", "verdict", { pod: { nodeSelector: { gpu: "yes" } } });
  expect(await causeOf({ fork: "deployment/choosy", readyWithin: "10s" })).toMatch(
    /^2 .*cannot be scheduled.*node affinity\/selector/,
  );

  const listener = {
    name: "web",
    protocol: "HTTP",
    port: chain.cluster.gatewayPort,
    hostname: "closed.example.com",
  };
  await chain.cluster.apply({
    apiVersion: "gateway.networking.k8s.io/v1",
    kind: "Gateway",
    metadata: { name: "closed", namespace: "default" },
    spec: { gatewayClassName: "traefik", listeners: [listener] },
  });
  await addToBase("unwelcome", "verdict", { path: "/unwelcome", parent: "closed" });
  expect(await causeOf({ fork: "deployment/unwelcome" })).toMatch(
    /^2 The detour to app was refused.*default\/closed.*NotAllowedByListeners/,
  );
});

it("nothing is made without the mark, a right, the workload, or a word on a queue", async () => {
  const causeOf = async (changes, env) => {
    const { code, problems } = await prove(changes, env);
    expect(await ofTestboxes()).toEqual([]);
    return `${code} ${problems[0]?.message}`;
  };
  const asAdmin = { KUBECONFIG: chain.cluster.kubeconfig };
  expect(await causeOf({ cluster: { namespace: "default" } }, asAdmin)).toMatch(
    /^2 .*default .* is not marked as a base/,
  );
  expect(await causeOf(withoutStores("deployment/gone"))).toContain("has no deployment/gone");
  await addToBase("consumer", "verdict", { container: { env: [{ name: "JOBS", value: "amqp://rabbit" }] } });
  expect(await causeOf(withoutStores("deployment/consumer"))).toMatch(
    /^2 .*take the base's messages.*shares: \[JOBS\]/,
  );

  const rights = CHAIN_FILES["ci-rights.yaml"];
  onTestFinished(() => chain.cluster.kubectl(["apply", "-f", "-"], rights));
  await chain.cluster.kubectl(["apply", "-f", "-"], rights.replace(/.*pods\/log.*/, ""));
  expect(await causeOf({})).toBe("2 In the namespace chain, you lack the right to get pods/log.");
});
