import { z } from "zod";
import { policyFields } from "../../core/decide/policy/policy.ts";
import { agentName, duration } from "../../core/parsing/fields.ts";
import { section } from "../../core/parsing/issues.ts";
import { HOUR, SECOND, toMs } from "../../core/time/duration.ts";

// The manifest as people write it. docs/testbox.schema.json is made from this.

const MAX_CHECKS = 200;
const MAX_PARTS = 50;
const MAX_STEPS = 50;

const name = z.string().regex(/^[A-Za-z][\w-]{0,39}$/, "must be a letter and then letters, digits, - or _");
const variableName = z.string().regex(/^[A-Za-z_]\w*$/);
const text = z.string().regex(/\S/, "must not be empty");
const path = z.string().regex(/^\//, "must begin with /");
const timeLimit = duration.refine(
  (given) => toMs(given) > 0 && toMs(given) <= 2 * HOUR,
  "must be over 0s, and at most 2h",
);
const scalar = z.union(
  [z.string(), z.number().transform(String), z.boolean().transform(String)],
  "must be a text",
);

function named<Part extends z.ZodType>(part: Part): z.ZodDefault<z.ZodRecord<z.ZodString, Part>> {
  return z
    .record(name, part, {
      error: ({ code }) =>
        code === "invalid_key" ? "a name is a letter and then letters, digits, - or _" : undefined,
    })
    .refine((parts) => Object.keys(parts).length <= MAX_PARTS, `must have at most ${MAX_PARTS} entries`)
    .default({});
}

const alias = section({
  alias: name,
  part: z.enum(["host", "port", "user", "password", "database"]).optional(),
});

const env = z
  .record(
    variableName,
    z.union(
      [scalar, alias],
      "must be a text, or { alias: NAME }, whose part can be host, port, user, password or database",
    ),
  )
  .default({})
  .describe("Variables. { alias: NAME } is the address of a service, a store or a part of the base.");

const ready = z
  .union([path, section({ log: text })], "must be a path such as /ready, or { log: TEXT }")
  .describe("A path that answers 2xx, or a text in the log. By default, PORT takes a connection.");

const clusterName = z.string().regex(/^[a-z\d]([a-z\d-]{0,61}[a-z\d])?$/, "must be a namespace's name");

const cluster = section({
  namespace: clusterName.describe("The base. It must have the label scoregate.dev/testbox-base=true."),
  context: text.optional().describe("A context of your kubeconfig. The default is the current one."),
  deadline: timeLimit
    .refine((given) => toMs(given) >= 10 * SECOND, "must be at least 10s")
    .default("5m")
    .describe("The cluster removes the testbox when it has not heard from it for this long."),
  mesh: z.boolean().default(false).describe("Whether the detour is also attached to the base's Services."),
  relayImage: text.default("node:24-slim").describe("An image with Node, for the relay beside each fork."),
});

const store = section({
  engine: z.literal("postgres"),
  from: text.describe("The URL of a database to copy. It is only read."),
  copy: z.enum(["schema", "all"]).describe("What to copy. The default is schema."),
  without: z.array(text).describe("Extensions of the source that are left out of the copy."),
  role: text.describe("The role whose row security binds the services. The default is that of from."),
  migrate: text.describe("A shell command that runs after the builds, and before the seed."),
  seed: text.describe("A SQL file to run after the copy and the migration."),
  run: text.describe("For any other store, a shell command that is given PORT."),
  url: text.describe("The address of that store, with $PORT in it, and $HOST in a cluster."),
  image: text.describe("In a cluster, its image."),
  port: z.int().min(1).max(65_535).describe("The port on which that image listens."),
  env: z.record(variableName, scalar).describe("Variables for that image."),
  ready,
  readyWithin: timeLimit,
}).partial();

const service = section({
  ref: text.optional().describe("A branch or a commit to run it from, in place of the checkout."),
  build: text.optional().describe("A shell command that runs first."),
  run: text.optional().describe("A shell command, given PORT."),
  fork: z
    .string()
    .regex(/^(deployment|statefulset)\/[a-z\d.-]+$/, "must be deployment/NAME or statefulset/NAME")
    .optional()
    .describe("In a cluster, the workload of the base whose pod it copies."),
  image: text.optional().describe("The fork's image, which its build gets as IMAGE."),
  container: text.optional().describe("The container that gets the image, and whose log is read."),
  port: z.int().min(1).max(65_535).optional().describe("The pod's port to which the fork's alias leads."),
  shares: z
    .array(text)
    .optional()
    .describe("Queues' variables and volumes that the fork shares with the base."),
  without: z.array(text).optional().describe("Volumes that are empty in the fork."),
  ready: ready.optional(),
  readyWithin: timeLimit.optional(),
  env,
});

const pageStep = z.union(
  [
    section({ fill: text.describe("A field's label or placeholder."), with: scalar }),
    section({ click: text.describe("The text or label of a button, a link or anything else.") }),
    section({ press: text.describe("A key, such as Enter.") }),
    section({ see: text.describe("A text to wait for.") }),
  ],
  "must be { fill: LABEL, with: TEXT }, { click: TEXT }, { press: KEY } or { see: TEXT }",
);

export const actionFields = {
  command: text.describe("A shell command, which runs with the aliases."),
  http: section({
    service: name,
    path,
    method: z
      .string()
      .regex(/^[A-Za-z]+$/, "must be a method such as GET")
      .toUpperCase()
      .optional(),
    headers: z.record(z.string(), scalar).default({}),
    body: z.unknown().optional().describe("A text is sent as it is, and anything else as JSON."),
  }),
  sql: section({ store: name, query: text }),
  log: section({ service: name }),
  metric: section({
    service: name,
    path: path.default("/metrics"),
    name: z.string().regex(/^[A-Za-z_:][\w:]*$/, "must be a metric's name. Its labels go under labels"),
    labels: z.record(z.string(), scalar).default({}),
  }),
  page: section({
    service: name,
    path: path.default("/"),
    steps: z.array(pageStep).max(MAX_STEPS).default([]),
  }),
  replay: section({
    service: name,
    path,
    headers: z.record(z.string(), scalar).default({}),
    body: z.unknown().optional().describe("A template of {{messages}}, or of {{message}} and {{thread}}."),
    answer: text.optional().describe("The path of the reply, in the response or in each event of a stream."),
    cases: z.union([text, section({ agent: agentName })], "must be a file, or { agent: NAME }"),
    judge: text.optional().describe("A shell command. Without one, the panel in scoregate.yaml judges."),
    answerWithin: timeLimit.default("2m"),
    maxDrop: z.number().positive().optional(),
    alpha: z.number().positive().max(0.5).optional(),
    scale: policyFields.shape.scale,
  }),
  manual: section({ why: text.describe("Why no command can check it.") }),
};

const expectation = section({
  status: z.int().min(100).max(599),
  text: z.union([text, z.number().transform(String)], "must be a text that is not empty"),
  json: z.unknown().describe("A part of the response. A list must have as many items."),
  rows: z.union(
    [z.int().min(0), z.array(z.record(z.string(), z.unknown()))],
    "must be a count, or a list of rows",
  ),
  rises: z.union([z.literal(true), z.number().positive()], "must be true, or the least that it rises by"),
}).partial();

const check = section({
  claim: text.max(500).describe("What the check shows, for the reviewer."),
  ...z.object(actionFields).partial().shape,
  through: z.array(name).optional().describe("The forks that its request must be seen to reach."),
  expect: expectation.default({}),
  keep: named(text).describe("Paths in an http check's response. Later checks have each value as {{NAME}}."),
  env: env.describe("More variables, for a command or a replay's judge."),
  timeout: timeLimit.optional(),
});

export const manifestFields = section({
  cluster: cluster.optional().describe("With this, the testbox runs as pods."),
  base: named(text).describe("Addresses of what is borrowed. It is never started or changed."),
  stores: named(store).describe("Private to this testbox."),
  services: named(service),
  checks: z.array(check).max(MAX_CHECKS).default([]),
}).meta({ title: "Scoregate testbox" });

export type ManifestFields = z.output<typeof manifestFields>;
export type StoreFields = z.output<typeof store>;
export type ClusterFields = z.output<typeof cluster>;
export type ServiceFields = z.output<typeof service>;
export type CheckFields = z.output<typeof check>;
export type CheckExpectation = z.output<typeof expectation>;
export type EnvFields = z.output<typeof env>;
export type Ready = z.output<typeof ready>;
export type PageStep = z.output<typeof pageStep>;
