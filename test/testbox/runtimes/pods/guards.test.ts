import { expect, it } from "vitest";
import { createRedactor } from "../../../../src/core/text/secrets.ts";
import { secretsOf } from "../../../../src/testbox/runtimes/pods/secret-values.ts";
import { describeSetting, settingsOfPod } from "../../../../src/testbox/runtimes/pods/settings.ts";
import { leadsToSource } from "../../../../src/testbox/runtimes/pods/shared-database.ts";
import { accountsForQueue, findSharedQueues } from "../../../../src/testbox/runtimes/pods/shared-queue.ts";

const variable = (name, value, origin = "the Secret app") => ({ kind: "variable", name, value, origin });

it("a pod's settings are all that it would be given, and none that the manifest hides", () => {
  const container = {
    name: "app",
    args: ["--to", "a"],
    envFrom: [{ prefix: "X_", secretRef: { name: "all" } }],
    env: [
      { name: "KEYED", valueFrom: { configMapKeyRef: { name: "map", key: "ONE" } } },
      { name: "JOINED", value: "$(KEYED)/$(X_ONE)" },
    ],
  };
  const volumes = [
    { name: "files", secret: { secretName: "files", items: [{ key: "TWO" }] } },
    {
      name: "mixed",
      projected: {
        sources: [{ serviceAccountToken: {} }, { configMap: { name: "more", items: [{ key: "ONE" }] } }],
      },
    },
  ];
  const plan = {
    spec: { initContainers: [container], containers: [], volumes },
    variables: { X_ONE: "own" },
  };
  const settings = settingsOfPod(plan, ({ name }) => ({ ONE: `${name} 1`, TWO: `${name} 2` }));
  expect(settings.map((one) => `${describeSetting(one)}: ${one.value}`)).toEqual([
    "X_ONE (from the manifest): own",
    "X_TWO (from the Secret all): all 2",
    "KEYED (from the ConfigMap map): map 1",
    "JOINED (from the pod's template): map 1/$(X_ONE)",
    "the command of app (from the pod's template): --to a",
    "the volume files (from the Secret files): files 2",
    "the volume mixed (from the ConfigMap more): more 1",
  ]);
});

const IN_CLUSTER = "postgres://reader:postgres@postgres.test.svc.cluster.local:5432/shop";
const MANAGED = "postgresql://reader:long%2Bpassword-1@db.example.com/shop?schema=public";
const FORWARDED = "postgres://reader:secret@localhost:15432/shop";

it.each([
  [IN_CLUSTER, "URL", "postgres://app:x@postgres/other", true],
  [IN_CLUSTER, "URL", "jdbc:postgresql://postgres.test:5432/other", true],
  [IN_CLUSTER, "PGHOST", "postgres", true],
  [IN_CLUSTER, "DSN", "user=app host=postgres dbname=x", true],
  [IN_CLUSTER, "CONFIG", '{"db": {"host": "postgres"}}', true],
  [IN_CLUSTER, "DB_PASSWORD", "postgres", true],
  [IN_CLUSTER, "DB_TYPE", "postgres", false],
  [IN_CLUSTER, "URL", "postgres://postgres:x@analytics/events", false],
  [IN_CLUSTER, "DB_HOST", "postgres.other.svc", false],
  [MANAGED, "CONNECTION", "Server=DB.example.com;Port=5432", true],
  [MANAGED, "KEY", "long+password-1", true],
  [MANAGED, "REDIS_URL", "redis://db.example.com:6379", false],
  [MANAGED, "DB_HOST", "other-db.example.com", false],
  [FORWARDED, "URL", "postgresql+asyncpg://app:p@ss@db:5432/shop?ssl=true", true],
  [FORWARDED, "PGPASSWORD", "secret\n", true],
  [FORWARDED, "PGDATABASE", "shop", true],
  [FORWARDED, "CONNECTION", "Host=db;Database=shop;Username=app", true],
  [FORWARDED, "APP_NAME", "shop", false],
  [FORWARDED, "HOST", "localhost", false],
])("from %s, %s=%s leads to the source: %s", (from, name, value, leads) => {
  expect(leadsToSource(variable(name, value), from, "test")).toBe(leads);
});

it("the manifest may name a look-alike, and not the source itself", () => {
  const leads = (value, from) => leadsToSource(variable("URL", value, "the manifest"), from, "test");
  expect(leads("postgres://app@analytics/shop", MANAGED)).toBe(false);
  expect(leads("postgres://app@db.example.com/x", MANAGED)).toBe(true);
  expect(leads(FORWARDED, FORWARDED)).toBe(true);
});

it("a queue of the base must be replaced or shared by name", () => {
  const settings = [
    variable("JOBS", "amqps://rabbit"),
    variable("KAFKA_BOOTSTRAP_SERVERS", "kafka:9092"),
    variable("CELERY_BROKER_URL", "redis://redis/0"),
    variable("INBOX", "https://sqs.eu-west-1.amazonaws.com/1/inbox"),
    variable("CACHE", "redis://cache"),
    variable("QUEUE_SIZE", "10"),
    variable("USE_QUEUE", "false"),
    variable("OWN_QUEUE", "t1-jobs", "the manifest"),
    variable("BASE_QUEUE", "nats://base", "the manifest"),
  ];
  const service = { env: { OWN_QUEUE: "t1-jobs", BASE_QUEUE: { alias: "nats" } }, shares: ["INBOX"] };
  expect(findSharedQueues(settings, service, { nats: "nats://base" })).toEqual([
    "JOBS",
    "KAFKA_BOOTSTRAP_SERVERS",
    "CELERY_BROKER_URL",
    "BASE_QUEUE",
  ]);
});

it("a worker's Redis is a queue, and a private database does not say where its work comes from", () => {
  const database = variable("DATABASE_URL", "postgresql://private/postgres", "the manifest");
  const redis = variable("REDIS_HOST", "redis");
  expect(findSharedQueues([database, redis], { env: {} }, {}, true)).toEqual(["REDIS_HOST"]);
  expect(accountsForQueue([database], { shares: ["uploads"] })).toBe(false);
  expect(accountsForQueue([database], { shares: ["queue"] })).toBe(true);
  expect(accountsForQueue([redis], { shares: ["REDIS_HOST"] })).toBe(true);
  expect(accountsForQueue([{ ...redis, origin: "the manifest" }], {})).toBe(true);
});

it.each([
  ["Host=other;Username=app;Password=Sup3r!;Pooling=true", "Sup3r!"],
  ["Endpoint=sb://bus/;Signature=abcdefgh1234;Retry=1", "abcdefgh1234"],
  ["Bearer tok_live_1234", "tok_live_1234"],
  ["URL=mysql://app:hunter2@db/shop", "hunter2"],
  ['{"phrase": "one;two&three"}', "one;two&three"],
])("of the Secret %s, %s is hidden when it is printed alone", (whole, part) => {
  expect(createRedactor(secretsOf({ KEY: Buffer.from(whole) }, "S"))(`[${part}]`)).toBe("[(KEY of S)]");
});

it("a Secret's file is hidden value by value, and one that is no text by its encodings", () => {
  const store = Buffer.alloc(500_000, Buffer.from([0xfe, 0x3d, 0x00, 0x81, 0x41]));
  const secrets = secretsOf({ "app.env": Buffer.from("MODE=test\nKEY='sk-12345678'\n"), store }, "S");
  expect(secrets).toHaveLength(4);
  expect(createRedactor(secrets)(`test sk-12345678 ${store.toString("base64")}`)).toBe(
    "test (app.env of S) (store of S)",
  );
});
